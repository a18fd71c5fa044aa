"""Types a Meta key at a text prompt, in a MiniHack environment with a reward manager."""

import gymnasium
import minihack
from nle.nethack import Command

rewards = minihack.RewardManager()
rewards.add_eat_event("apple")
env = gymnasium.make(
    "MiniHack-Skill-Custom-v0",
    des_file=minihack.LevelGenerator().get_des(),
    reward_manager=rewards,
    actions=(Command.EXTCMD, Command.PRAY),
)
env.reset()
env.step(0)  # opens the prompt for an extended command
observation = env.step(1)[0]  # Meta-p, the byte 0xf0
print(bytes(observation["message"]).rstrip(b"\0"))
