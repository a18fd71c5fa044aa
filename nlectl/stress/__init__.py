"""Hunts crashes, names them, and replays and shrinks their reproducers."""
