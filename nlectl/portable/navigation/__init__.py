"""Level names, and teleporting to a level by keys alone, in a game of nlectl's or of nle's."""
