"""Folders of stored games as batches of frames. docs/datasets.md describes them."""
