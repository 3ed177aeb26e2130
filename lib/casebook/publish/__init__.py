"""Execute, render, store and index runs. Knows no case."""
