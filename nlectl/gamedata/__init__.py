"""Facts about NetHack beside its public tables: its characters, and its data archive."""
