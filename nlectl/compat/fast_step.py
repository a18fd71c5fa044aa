"""The stand-in's step for an environment that overrides none of nle's hooks.

The library presses the key and answers the prompts, in one call. Every limit and every ending is
left to the class's own methods, so nle's rules for those are stated once. The counts stay in the
environment's attributes, and the settings are read from there, so any step may go either way.
"""

from operator import attrgetter
from typing import Any, TypeVar

from numpy.typing import NDArray

from nlectl import tables
from nlectl.core.status import StepStatus
from nlectl.loader import library

Frame = tuple[NDArray[Any], ...]
_Class = TypeVar("_Class", bound=type)

#: The methods that a step of nle's calls on its environment and its game, and a fast step may skip.
HOOKS = (
    "_check_abort",
    "_perform_known_steps",
    "_get_end_status",
    "_is_episode_end",
    "_reward_fn",
    "_get_time_penalty",
    "_get_observation",
    "_get_information",
)
GAME_HOOKS = ("step", "in_normal_game", "how_done")

#: Questions that hold one of these go to the agent. The library looks for the same words.
AGENTS_QUESTIONS = tuple(b"eat attack direction? pray".split())

GAME_OVER, IN_MOVE_LOOP = 0, 3  # places in program_state
_SCORE, _TIME, _RUNNING = tables.NLE_BL_SCORE, tables.NLE_BL_TIME, StepStatus.RUNNING

#: Hooks that read only `blstats` and `internal` from the frame before a step, and keep neither.
#: With each is the class from which it calls `super()._reward_fn`, if it does.
READS_ONLY_NUMBERS: dict[object, Any] = {}

_AS_DEFINED: dict[type, dict[str, object]] = {}


def stock(cls: _Class) -> _Class:
    """Notes the hooks of one of nle's classes, before any program can change them."""
    _AS_DEFINED[cls] = dict(vars(cls))
    return cls


def _has_stock_hooks(cls: type, names: tuple[str, ...]) -> bool:
    classes = [(vars(each), _AS_DEFINED.get(each, {})) for each in cls.__mro__]
    is_ours = any(defined for _, defined in classes)
    return is_ours and all(now.get(n) is defined.get(n) for now, defined in classes for n in names)


def frame_before(env: Any) -> Frame:
    """The last observation, with a copy of each array that the reward may read."""
    frame, reward = env.last_observation, getattr(env._reward_fn, "__func__", None)
    is_known = reward in READS_ONLY_NUMBERS
    if is_known and (caller := READS_ONLY_NUMBERS[reward]):
        is_known = _reads_only_numbers(super(caller, env)._reward_fn)
    if is_known and hasattr(env, "_get_time_penalty"):
        is_known = _reads_only_numbers(env._get_time_penalty)
    if is_known and frame:
        return _with_own_numbers(env, frame)
    return tuple([array.copy() for array in frame])


def _reads_only_numbers(hook: object) -> bool:
    return getattr(hook, "__func__", None) in READS_ONLY_NUMBERS


def _with_own_numbers(env: Any, frame: Frame) -> Frame:
    kept = list(frame)
    for index in (env._blstats_index, env._internal_index):
        kept[index] = frame[index].copy()
    return tuple(kept)


class FastStep:
    """For one episode. It is given the environment at each step, so as not to keep that alive."""

    @staticmethod
    def of(env: Any, abort_checks: int) -> "FastStep | None":
        """A step of nle's calls `_check_abort` so many times."""
        game = env.nethack
        is_stock = _has_stock_hooks(type(env), HOOKS) and _has_stock_hooks(type(game), GAME_HOOKS)
        writes_in_place = is_stock and env.last_observation is game._obs
        return FastStep(env, abort_checks) if writes_in_place else None

    def __init__(self, env: Any, abort_checks: int) -> None:
        cls, game, c = type(env), env.nethack, library().c
        self._class, self._session = cls, game._pynethack
        hooks = {name: getattr(cls, name) for name in HOOKS if hasattr(cls, name)}
        hooks |= {f"nethack.{name}": getattr(type(game), name) for name in GAME_HOOKS}
        self._hooks_of = attrgetter(*(f"{method}.__func__" for method in hooks))
        self._hooks = tuple(hooks.values())
        self._module = cls._perform_known_steps.__globals__
        self._decline, self._leave = c.NLECTL_DECLINE_QUESTIONS, c.NLECTL_LEAVE_QUESTIONS

        # NLE itself pays the score, has no goal, and aborts only at its step limit.
        plain = next(_AS_DEFINED[each] for each in reversed(cls.__mro__) if each in _AS_DEFINED)
        self._score_reward = plain["_reward_fn"]
        penalising = READS_ONLY_NUMBERS[cls._reward_fn]
        self._below_penalty: Any = super(penalising, cls) if penalising else None
        self._pays_score = bool(penalising) or cls._reward_fn is self._score_reward
        self._has_goal = cls._is_episode_end is not plain["_is_episode_end"]
        self._progress_checks = 0 if cls._check_abort is plain["_check_abort"] else abort_checks

        self._frame = frame = env.last_observation
        self._before = before = _with_own_numbers(env, frame)
        self._stats, self._stats_before = (f[env._blstats_index].data for f in (frame, before))
        self._inner, self._inner_before = (f[env._internal_index].data for f in (frame, before))
        self._state = frame[env._program_state_index].data
        keys, self._indices = env._original_observation_keys, env._original_indices
        self._keys, self._keys_copy = keys, keys.copy() if isinstance(keys, list) else None
        self._observation = {key: frame[at] for key, at in zip(keys, self._indices, strict=False)}

    def play(self, env: Any, action: Any) -> Any:
        """What `step` returns. If the step needs the hooks, nothing is done, and this is None."""
        session, steps = self._session, env._steps + 1
        below_penalty, checks = self._below_penalty, self._progress_checks
        try:
            is_ordinary = (
                self._hooks_of(env) == self._hooks
                and type(env) is self._class
                and (below_penalty is None or below_penalty._reward_fn is self._score_reward)
                and env.StepStatus is StepStatus
                and env.nethack._pynethack is session
                and env.last_observation is self._frame
                and env._original_indices is self._indices
                and env._original_observation_keys is self._keys
                and (self._keys_copy is None or self._keys_copy == self._keys)
                and steps < env._max_episode_steps
                and (not checks or env._no_progress_count + checks < env.no_progress_timeout)
            )
        except AttributeError:  # a hook has been replaced by something that is not a method
            return None
        if not is_ordinary:
            return None
        if env._allow_all_modes:
            answers = 0
        elif checks or self._module["SKIP_EXCEPTIONS"] is not AGENTS_QUESTIONS:
            return None  # progress is checked between the key and its prompts
        else:
            answers = self._leave if env._allow_all_yn_questions else self._decline

        stats = self._stats
        score, turn = stats[_SCORE], stats[_TIME]
        if not self._pays_score:
            self._stats_before[:], self._inner_before[:] = stats, self._inner
        done = session.step(env.actions[action], answers)
        is_ending = session.summary or self._state[GAME_OVER]
        if is_ending or (self._has_goal and env._is_episode_end(self._frame)):
            self._stats_before[_SCORE], self._stats_before[_TIME] = score, turn
            if answers:
                return env._judge_step(self._before, action, self._frame, done, False)
            return env._finish_step(self._before, action, self._frame, done)

        env._steps = steps
        if checks:
            is_stuck, env._turns = stats[_TIME] == env._turns, stats[_TIME]
            env._no_progress_count = checks + (env._no_progress_count if is_stuck else -1)
        if not self._pays_score:
            reward = float(env._reward_fn(self._before, action, self._frame, _RUNNING))
        else:
            penalty = 0.0 if below_penalty is None else env._penalty_for(stats[_TIME] - turn)
            reward = stats[_SCORE] - score + penalty
        info = {"end_status": _RUNNING, "is_ascended": False}
        return self._observation.copy(), reward, False, False, info
