"""NetHack in the user's terminal: the raw game or a task, played by hand or at random."""
