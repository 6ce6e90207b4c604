"""Corruptions as a random augmentation. PyTorch is not needed."""

from corruptions.training.transform import RandomCorruption

__all__ = ["RandomCorruption"]
