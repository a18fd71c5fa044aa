"""Your own levels and rewards, with MiniHack's interface."""

from nlectl.levels.env import MiniHack, MiniHackNavigation, MiniHackSkill
from nlectl.levels.events import CoordEvent, Event, LocActionEvent, LocEvent, MessageEvent
from nlectl.levels.generator import LevelGenerator
from nlectl.levels.raw import level_settings
from nlectl.levels.rewards import (
    AbstractRewardManager,
    GroupedRewardManager,
    RewardManager,
    SequentialRewardManager,
)
from nlectl.levels.vector import MiniHackVectorEnv

__all__ = [
    "AbstractRewardManager",
    "CoordEvent",
    "Event",
    "GroupedRewardManager",
    "LevelGenerator",
    "LocActionEvent",
    "LocEvent",
    "MessageEvent",
    "MiniHack",
    "MiniHackNavigation",
    "MiniHackSkill",
    "MiniHackVectorEnv",
    "RewardManager",
    "SequentialRewardManager",
    "level_settings",
]

for _name in __all__:
    if isinstance(globals()[_name], type):
        globals()[_name].__module__ = __name__  # pickles then name it by its public name
