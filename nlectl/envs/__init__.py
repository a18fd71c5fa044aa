"""Gymnasium environments: nle's nine tasks, and a base for your own."""

from nlectl.envs.custom import CustomTask
from nlectl.envs.env import NetHack
from nlectl.envs.info import CrashWarning, StepStatus
from nlectl.envs.state import EnvSnapshot, restore, snapshot
from nlectl.envs.tasks import (
    NetHackChallenge,
    NetHackEat,
    NetHackGold,
    NetHackOracle,
    NetHackScore,
    NetHackScout,
    NetHackStaircase,
    NetHackStaircasePet,
)
from nlectl.envs.vector import NetHackVectorEnv

__all__ = [
    "CrashWarning",
    "CustomTask",
    "EnvSnapshot",
    "NetHack",
    "NetHackChallenge",
    "NetHackEat",
    "NetHackGold",
    "NetHackOracle",
    "NetHackScore",
    "NetHackScout",
    "NetHackStaircase",
    "NetHackStaircasePet",
    "NetHackVectorEnv",
    "StepStatus",
    "restore",
    "snapshot",
]
