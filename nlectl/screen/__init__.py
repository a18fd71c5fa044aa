"""A screen of characters and colours, as text for a terminal or as a picture; tables."""
