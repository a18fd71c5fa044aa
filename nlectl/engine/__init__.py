"""Games, and the tables that describe them. No other package touches cffi."""
