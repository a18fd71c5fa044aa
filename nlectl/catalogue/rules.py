"""What each named task pays, and when it ends. `nlectl/minihack_tasks.py` names each id's rule."""

from nlectl.core.arguments import Arguments
from nlectl.engine.observations import check_keys
from nlectl.levels.task import LevelTask
from nlectl.tasks import Goal


def make_task(rule: str, goal: Goal, arguments: Arguments) -> LevelTask:
    """`arguments` are the environment's, with the id's `rule_arguments` among them."""
    return LevelTask(goal, check_keys(arguments["reward_keys"]))
