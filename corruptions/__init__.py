"""Regenerate BRAVO-style corruptions of Cityscapes, audit their masks, and score models offline."""

__version__ = "0.1.0"
