"""The baseline agent, under nle's name for it."""
