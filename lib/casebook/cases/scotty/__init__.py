"""Scotty: which hours of the coming days will run short, and where."""
