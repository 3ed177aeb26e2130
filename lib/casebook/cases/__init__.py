"""One package for each case. None imports another, and the core imports none."""
