"""What is particular to one case."""
