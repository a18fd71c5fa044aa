"""The changes that the build makes to NetHack, as functions from text to text."""
