"""One game and its state: settings, observations, history, snapshots and reproducers."""
