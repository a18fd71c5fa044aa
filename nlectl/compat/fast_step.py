"""The stand-in's step for a class that overrides none of nle's hooks.

Such a step is one call to the library and a little arithmetic. Every limit, prompt and ending is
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

#: What a step of nle's looks up on its environment and on its game, and a fast step may skip.
HOOKS = (
    "_check_abort",
    "_perform_known_steps",
    "_get_end_status",
    "_is_episode_end",
    "_reward_fn",
    "_get_time_penalty",
    "_get_observation",
    "_get_information",
    "StepStatus",
)
GAME_HOOKS = ("step", "in_normal_game", "how_done")

#: Questions that hold one of these go to the agent. The library knows the same.
AGENTS_QUESTIONS = tuple(b"eat attack direction? pray".split())

GAME_OVER, IN_MOVE_LOOP = 0, 3  # places in program_state
WANTS_KEY, WANTS_LINE, WANTS_SPACE = 1, 2, 3  # places in internal
_SCORE, _TIME, _RUNNING = tables.NLE_BL_SCORE, tables.NLE_BL_TIME, StepStatus.RUNNING

_game_hooks_of = attrgetter(*GAME_HOOKS)

_AS_DEFINED: dict[type, dict[str, object]] = {}

#: Hooks that read only `blstats` and `internal` from the frame before a step, and keep neither.
#: With each is the class from which it calls `super()._reward_fn`, if it does.
READS_ONLY_NUMBERS: dict[object, Any] = {}


def stock(cls: _Class) -> _Class:
    """Notes the hooks of one of nle's classes, before any program can change them."""
    _AS_DEFINED[cls] = dict(vars(cls))
    return cls


def _has_stock_hooks(instance: object, names: tuple[str, ...]) -> bool:
    classes = [(vars(cls), _AS_DEFINED.get(cls, {})) for cls in type(instance).__mro__]
    is_ours = any(defined for _, defined in classes)
    return is_ours and all(now.get(n) is then.get(n) for now, then in classes for n in names)


def frame_before(env: Any) -> Frame:
    """The last observation, with a copy of each array that the reward may read."""
    frame, reward = env.last_observation, env._reward_fn
    hooks = [reward, getattr(env, "_get_time_penalty", reward)]
    for hook in hooks:
        function = getattr(hook, "__func__", None)
        if not frame or function not in READS_ONLY_NUMBERS:
            return tuple([array.copy() for array in frame])
        if hook is hooks[0] and (caller := READS_ONLY_NUMBERS[function]):
            hooks.append(super(caller, env)._reward_fn)
    return _with_own_numbers(env, frame)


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
        is_stock = _has_stock_hooks(env, HOOKS) and _has_stock_hooks(env.nethack, GAME_HOOKS)
        writes_in_place = is_stock and env.last_observation is env.nethack._obs
        return FastStep(env, abort_checks) if writes_in_place else None

    def __init__(self, env: Any, abort_checks: int) -> None:
        cls, game = type(env), env.nethack
        self._game, self._session = game, game._pynethack
        self._hooks_of = attrgetter(*(name for name in HOOKS if hasattr(cls, name)))
        self._hooks, self._game_hooks = self._hooks_of(cls), _game_hooks_of(type(game))

        # NLE itself pays the score, has no goal, and aborts only at its step limit.
        plain = next(_AS_DEFINED[each] for each in reversed(cls.__mro__) if each in _AS_DEFINED)
        self._score_reward = plain["_reward_fn"]
        self._adds_penalty = READS_ONLY_NUMBERS[cls._reward_fn]
        self._pays_score = bool(self._adds_penalty) or cls._reward_fn is self._score_reward
        self._has_goal = cls._is_episode_end is not plain["_is_episode_end"]
        self._progress_checks = 0 if cls._check_abort is plain["_check_abort"] else abort_checks

        self._module = cls._perform_known_steps.__globals__
        self._decline = library().c.NLECTL_DECLINE_QUESTIONS
        self._leave_questions = library().c.NLECTL_LEAVE_QUESTIONS
        self._frame = frame = env.last_observation
        self._before = before = _with_own_numbers(env, frame)
        self._stats, self._stats_before = (f[env._blstats_index].data for f in (frame, before))
        self._inner, self._inner_before = (f[env._internal_index].data for f in (frame, before))
        self._state = frame[env._program_state_index].data
        keys = env._original_observation_keys
        self._keys = keys.copy() if isinstance(keys, list) else keys
        self._indices = env._original_indices
        self._observation = {key: frame[at] for key, at in zip(keys, self._indices, strict=False)}

    def play(self, env: Any, action: Any) -> Any:
        """What `step` returns. If the step needs the hooks, nothing is done, and this is None."""
        cls, game, session, steps = type(env), env.nethack, self._session, env._steps + 1
        adds_penalty, checks = self._adds_penalty, self._progress_checks
        if not (
            self._hooks_of(cls) == self._hooks
            and (not adds_penalty or super(adds_penalty, cls)._reward_fn is self._score_reward)
            and vars(env).keys().isdisjoint(HOOKS)
            and game is self._game
            and _game_hooks_of(type(game)) == self._game_hooks
            and vars(game).keys().isdisjoint(GAME_HOOKS)
            and game._pynethack is session
            and env.last_observation is self._frame
            and env._original_indices is self._indices
            and (env._original_observation_keys,) == (self._keys,)
            and steps < env._max_episode_steps
            and (not checks or env._no_progress_count + checks < env.no_progress_timeout)
        ):
            return None

        # With a check of progress between the key and its prompts, the hooks must answer them.
        answers = 0
        if not env._allow_all_modes:
            if checks or self._module["SKIP_EXCEPTIONS"] is not AGENTS_QUESTIONS:
                return None
            answers = self._leave_questions if env._allow_all_yn_questions else self._decline
        stats, before = self._stats, self._stats_before
        before[:], self._inner_before[:] = stats, self._inner
        done = session.step(env.actions[action], answers)
        if session.summary or self._state[GAME_OVER] or (self._has_goal and env._is_episode_end(self._frame)):
            if answers:
                return env._judge_step(self._before, action, self._frame, done, False)
            return env._finish_step(self._before, action, self._frame, done)

        env._steps, turn = steps, stats[_TIME]
        if checks:
            env._no_progress_count = checks + (env._no_progress_count if turn == env._turns else -1)
            env._turns = turn
        if not self._pays_score:
            reward = env._reward_fn(self._before, action, self._frame, _RUNNING)
        else:
            reward = stats[_SCORE] - before[_SCORE]
            if adds_penalty:
                reward += env._penalty_for(turn - before[_TIME])
        info = {"end_status": _RUNNING, "is_ascended": False}
        return self._observation.copy(), float(reward), False, False, info
