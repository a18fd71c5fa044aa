"""What each named task pays, and when it ends. `nlectl/minihack_tasks.py` names each id's rule.

These are published benchmarks, so they keep MiniHack's quirks. The library plays all of them.
"""

from dataclasses import replace
from functools import cache

from nlectl.core.arguments import Arguments
from nlectl.engine.observations import check_keys
from nlectl.levels.events import Event, LastMessageEvent, StairsEvent, UnseenLocActionEvent
from nlectl.levels.rewards import RewardManager
from nlectl.levels.task import LevelTask
from nlectl.minihack_tasks import Named
from nlectl.tasks import Goal

#: Any rotten food and any long meal pass for an apple.
_APPLE = (
    "Delicious!  Must be a Macintosh!",
    "Core dumped.",
    "This apple is delicious",
    "Blecch!  Rotten food!",
    "last bite of your meal",
)
#: A step whose last message holds one of these texts pays 1, and is a success.
_MESSAGES = {
    "eat": _APPLE,
    "wield": ("dagger (weapon in hand)", "dagger welds itself to your hand!"),
    "wear": ("You are now wearing a robe",),
    "put_on": ("amulet (being worn).",),
    "zap": ("The feeling subsides.",),
    "read": ("This scroll seems to be blank.",),
    "levitate": (
        "You start to float in the air",
        "You float up",
        "Up, up, and awaaaay!",
        *(f"a ring of levitation (on {side} hand)" for side in ("left", "right")),
    ),
    "freeze": ("The bolt of cold bounces!",),
    "kill_minotaur": ("You kill the minotaur",),
    "memento": ("You kill the grid bug",),
    "explore_maze": ("Mission Complete.",),
}
#: So does a "y" that follows this command, if it was given while the map showed no such place.
_COMMANDS = {"pray": ("altar", "pray"), "sink": ("sink", "quaff")}
#: What each puzzle pays for.
_PUZZLES = {"sokoban": "pits", "boxoban": "boulders"}
#: In MiniHack the stairs are always a success, so no event is required.
_ENOUGH = (False, False, True)  # repeatable, terminal_required, terminal_sufficient
_EVERY_TIME = (True, False, False)


@cache
def manager_of(rule: str) -> RewardManager | None:
    """Each environment takes a copy."""
    events: list[Event] = []
    if rule in _MESSAGES:
        events.append(LastMessageEvent(1, *_ENOUGH, messages=_MESSAGES[rule]))
    if rule in _COMMANDS:
        place, command = _COMMANDS[rule]
        events.append(UnseenLocActionEvent(1, *_ENOUGH, loc=place, action=command))
    if rule == "memento":  # the wrong fork ends as a success too
        events.insert(0, LastMessageEvent(-1, *_ENOUGH, messages="squeak"))
    if rule == "explore_maze":
        events.insert(0, LastMessageEvent(0.5, *_EVERY_TIME, messages=_APPLE))
        events.append(StairsEvent(1, *_EVERY_TIME))
    manager = RewardManager()
    manager.events += events
    return manager if events else None


class _Puzzle(LevelTask):
    keys = ("chars",)

    def goal(self, row: int) -> Goal:
        """As in MiniHack, `reward_win` and `reward_lose` change nothing."""
        return self._goal


class _KeyRoom(LevelTask):
    keys = ("inv_strs",)


def make_task(named: Named, goal: Goal, arguments: Arguments) -> LevelTask:
    """`arguments` are the environment's, with the id's `rule_arguments` among them."""
    goal = replace(goal, first_void_step=named.max_episode_steps)
    reward_keys = check_keys(arguments["reward_keys"])
    if named.rule in _PUZZLES:
        scale = arguments["reward_shaping_coefficient"]
        return _Puzzle(replace(goal, reward=_PUZZLES[named.rule], reward_scale=scale), reward_keys)
    if named.rule == "key_room":
        return _KeyRoom(replace(goal, unlocks_doors=True), reward_keys)
    return LevelTask(goal, reward_keys)
