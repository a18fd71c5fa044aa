"""Facts about NetHack that have no public module: characters, tiles and the data archive."""
