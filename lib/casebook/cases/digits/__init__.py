"""Handwritten digits, and other small grey images."""

from casebook.cases.digits.single import new_pictures

__all__ = ["new_pictures"]
