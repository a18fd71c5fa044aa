"""Your own levels and rewards, with MiniHack's interface."""

from nlectl.levels.env import MiniHack, MiniHackNavigation, MiniHackSkill
from nlectl.levels.events import (
    CoordEvent,
    Event,
    HeroEvent,
    LastMessageEvent,
    LocActionEvent,
    LocEvent,
    MessageEvent,
    StairsEvent,
    UnseenLocActionEvent,
)
from nlectl.levels.generator import LevelGenerator
from nlectl.levels.rewards import (
    AbstractRewardManager,
    GroupedRewardManager,
    RewardManager,
    SequentialRewardManager,
)
from nlectl.levels.settings import level_settings
from nlectl.levels.source import level_named

__all__ = [
    "AbstractRewardManager",
    "CoordEvent",
    "Event",
    "GroupedRewardManager",
    "HeroEvent",
    "LastMessageEvent",
    "LevelGenerator",
    "LocActionEvent",
    "LocEvent",
    "MessageEvent",
    "MiniHack",
    "MiniHackNavigation",
    "MiniHackSkill",
    "RewardManager",
    "SequentialRewardManager",
    "StairsEvent",
    "UnseenLocActionEvent",
    "level_named",
    "level_settings",
]
