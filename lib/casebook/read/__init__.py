"""Users' files to tidy frames and arrays."""
