"""Describes a machine for a bug report, and says what is wrong with it."""
