"""Speed and memory, measured beside nle in one run."""
