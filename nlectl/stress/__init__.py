"""Fuzzes the game for crashes, groups them by signature, and replays and minimises reproducers."""
