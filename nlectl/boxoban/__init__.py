"""DeepMind's Boxoban puzzles, for our own tasks and for minihack's under `nlectl run`."""
