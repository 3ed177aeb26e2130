"""Glass, and any other labelled table."""
