"""The environment that every task is built on."""

import secrets
from collections.abc import Mapping
from copy import deepcopy
from typing import Any, ClassVar, SupportsIndex

import gymnasium
import numpy as np

from nlectl.actions import USEFUL_ACTIONS
from nlectl.batch.rules import Goal
from nlectl.batch.slot_state import check_format
from nlectl.engine.game import Game
from nlectl.engine.history import Seeds
from nlectl.engine.settings import Settings
from nlectl.envs import rendering
from nlectl.envs.arguments import Arguments, bind, check_seed, check_seeds
from nlectl.envs.info import StepStatus
from nlectl.envs.setup import Setup, from_plain
from nlectl.envs.state import EnvSnapshot, check_snapshot
from nlectl.errors import GameCrashed, SettingsError, StateError

FORMAT = 1

Observation = dict[str, Any]
Info = dict[str, Any]

_STATUSES = {int(status): status for status in StepStatus}
_INDEX_TYPES = (int, np.int64)
_REBUILT = "_setup _views _keys _outcome _read_outcome observation_space action_space".split()


class NetHack(gymnasium.Env[Observation, Any]):
    """The whole game, with 86 actions. The reward is the change in score.

    The arguments are those of `nlectl.envs.arguments.Arguments`; docs/environments.md
    describes them.
    """

    __module__ = "nlectl.envs"  # pickles then name it by its public name

    metadata = {"render_modes": list(rendering.MODES), "render_fps": 15}  # noqa: RUF012
    StepStatus = StepStatus
    #: Where this task's arguments differ from `Arguments`.
    defaults: ClassVar[Mapping[str, Any]] = {"actions": USEFUL_ACTIONS}

    @classmethod
    def native_goal(cls) -> Goal:
        return Goal("score")

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        self._open(bind(self.defaults, args, kwargs))

    def _extra_keys(self) -> tuple[str, ...]:
        return ()

    def _open(self, arguments: Arguments, settings: Settings | None = None) -> None:
        setup = Setup(
            arguments, self.native_goal(), extra_keys=self._extra_keys(), settings=settings
        )
        self._setup = setup
        self.render_mode = arguments.render_mode
        self.observation_space = setup.observer.space
        self.action_space = gymnasium.spaces.Discrete(len(setup.actions.keys))
        # A step is short enough for these look-ups to show, so they are made once.
        self._keys = dict(enumerate(setup.actions.keys))
        self._outcome, self._read_outcome = setup.episodes.outcomes, setup.episodes.first_outcome
        self._views = {key: setup.episodes.arrays[key][0] for key in setup.observer.native_keys}

    @property
    def actions(self) -> tuple[int, ...]:
        """Each action's key, as a member of one of `nlectl.actions`' enums where it has a name."""
        return self._setup.actions.members

    @property
    def action_names(self) -> tuple[str, ...]:
        return self._setup.actions.names

    @property
    def character(self) -> str:
        return self._setup.settings.character

    @property
    def savedir(self) -> str | None:
        """The folder that episodes are recorded into, if they are."""
        return self._setup.savedir

    @property
    def game(self) -> Game:
        """The raw game, to read: keys that you press on it pass the task's rules by."""
        return self._setup.episodes.games[0]

    def print_action_meanings(self) -> None:
        for index, name in enumerate(self.action_names):
            print(index, name)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, Info]:
        episodes = self._setup.episodes
        seed = None if seed is None else check_seed(seed)
        self._setup.apply_reset_options(options)
        super().reset(seed=seed)
        if seed is not None:
            episodes.seed(0, seed)
        crashes = episodes.run(np.array([episodes.reset_order], np.int32))
        observation, _, _, _, info = self._result(self._observe(), crashes.get(0))
        return observation, info

    def step(self, action: Any) -> tuple[Observation, float, bool, bool, Info]:
        """`action` is an index, a name such as "northeast", or a key such as "u"."""
        key = self._keys.get(action) if type(action) in _INDEX_TYPES else None
        if key is None:
            key = self._setup.actions.key(action)
        episodes = self._setup.episodes
        handouts, observation = self._setup.handouts.take()
        status = episodes.step_first(key, handouts)
        crash = episodes.check_first(status) if status or episodes.after_run else None
        return self._result(observation or self._observe(), crash)

    def _result(
        self, observation: Observation, crash: GameCrashed | None
    ) -> tuple[Observation, float, bool, bool, Info]:
        (reward, score, depth, turns, seed, status, _, size, ended, cut, ascended, began) = (
            self._read_outcome()
        )
        info = {
            "end_status": _STATUSES[status],
            "is_ascended": ascended,
            "score": score,
            "depth": depth,
            "turns": turns,
            "messages": self._setup.episodes.messages(0, size) if size else [],
        }
        if began:
            info["seed"] = seed
        if ended and status == StepStatus.DEATH:
            info["death"] = self.game.death
        if cut and not ended:  # as in nle, where the limit is the environment's own
            info["end_status"] = StepStatus.ABORTED
        if crash:
            info["reproducer"] = self._setup.report(crash)
        return observation, reward, ended, cut, info

    def _observe(self) -> Observation:
        setup = self._setup
        if setup.observer.derived:
            return setup.observer.observe_one(setup.episodes.arrays, 0, setup.arguments.copy)
        if setup.arguments.copy:
            return {key: view.copy() for key, view in self._views.items()}
        return self._views.copy()

    def seed(
        self,
        core: int | None = None,
        disp: int | None = None,
        reseed: bool = False,
        lgen: int | None = None,
    ) -> tuple[int, int, bool, int | None]:
        """Set the three seeds of the next reset, as nle does. A missing one is drawn at random."""
        if reseed:
            raise SettingsError(
                "reseed=True is not offered", "Call env.reseed() for new random numbers."
            )
        core, disp = (secrets.randbits(53) if seed is None else seed for seed in (core, disp))
        seeds = check_seeds(Seeds(core, disp, lgen))
        self._setup.episodes.set_next_seeds(0, seeds)
        return seeds.core, seeds.disp, False, seeds.lgen

    def get_seeds(self) -> tuple[int, int, bool, int | None]:
        """The seeds that this episode began with."""
        history = self.game.history
        if not history:
            raise StateError("the episode has not begun", "Reset it.")
        return history.seeds.core, history.seeds.disp, False, history.seeds.lgen

    def reseed(self, seed: SupportsIndex | Seeds | None = None) -> None:
        """Seed the random numbers anew, so that what follows a restore cannot be foreseen."""
        self._setup.episodes.reseed(0, Seeds.of(seed))

    def snapshot(self) -> EnvSnapshot:
        """This environment's state. `nlectl.snapshot` takes its wrappers' counts too."""
        return EnvSnapshot(self._setup.episodes.snapshot(0), task=type(self).__name__)

    def restore(self, snapshot: EnvSnapshot) -> Observation:
        game = check_snapshot(snapshot, type(self).__name__).episode.game
        if game:
            self._setup.use_wizkit(game.settings.wizkit)
        self._setup.episodes.restore(0, snapshot.episode)
        return self._observe()

    def render(self) -> Any:
        return rendering.render(self.render_mode, self.game.observation)

    def close(self) -> None:
        self._setup.close()

    def __getstate__(self) -> dict[str, Any]:
        attributes = {name: value for name, value in vars(self).items() if name not in _REBUILT}
        state = {"format": FORMAT, "snapshot": self.snapshot(), "attributes": attributes}
        return {**state, **self._setup.to_plain()}

    def __setstate__(self, state: dict[str, Any]) -> None:
        check_format(state, FORMAT)
        vars(self).update(state["attributes"])
        self._open(*from_plain(state))
        self.restore(state["snapshot"])

    def __deepcopy__(self, memo: dict[int, Any]) -> "NetHack":
        twin = memo[id(self)] = type(self).__new__(type(self))
        twin.__setstate__(deepcopy(self.__getstate__(), memo))
        twin.action_space = deepcopy(self.action_space, memo)  # with its generator
        return twin
