"""What the library can tell about a crash: its backtrace, and undefined behaviour."""
