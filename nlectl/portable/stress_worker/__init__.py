"""The child process that plays the games of `stress` and `repro`. start.py is its entry point."""
