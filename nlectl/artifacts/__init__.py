"""Describes, finds and reads built libraries. `nlectl.builder` makes them."""
