"""`--preset fast`: a small PPO agent that is sized for one core."""
