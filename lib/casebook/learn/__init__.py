"""Training, validation and statistics. Draws nothing."""
