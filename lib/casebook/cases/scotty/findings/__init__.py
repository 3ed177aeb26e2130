"""The first screens of the reports on demand and on shortages."""
