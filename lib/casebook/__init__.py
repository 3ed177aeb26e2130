"""Helpers for literate notebook reports, and the commands that publish them."""
