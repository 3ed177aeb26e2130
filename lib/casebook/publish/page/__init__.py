"""From a notebook's cells to the parts of one offline page."""
