"""Scenes by subject, with their weights in `SCENES`. Only two subjects need no wizard mode."""
