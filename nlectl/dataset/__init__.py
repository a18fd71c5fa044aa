"""Folders of stored games as batches of frames. docs/datasets.md describes them."""

from nlectl.dataset.batches import Batches
from nlectl.dataset.dataset import Dataset
from nlectl.dataset.selection import SkippedWarning
from nlectl.dataset.walk import iter_frames

__all__ = ["Batches", "Dataset", "SkippedWarning", "iter_frames"]
