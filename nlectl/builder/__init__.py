"""Builds the NetHack library. `cache.ensure_built` is the entry point."""
