"""Programs for nle, which are run on it and on the stand-in. Each returns plain values."""

import bz2
import contextlib
import enum
import importlib
import inspect
import io
import os
import pickle
import random
import re
import struct
import sys
import zlib
from pathlib import Path
from unittest import mock

import gymnasium
import nle
import numpy as np
from nle import nethack
from nle.env import base, tasks

KEYS = [key for key in nethack.OBSERVATION_DESC if key != "screen_descriptions"]
# The version holds the wheel's build date, and quitting ends a game too soon.
AVOIDED = b"v\xf6\xf1#"


def plain(value):
    if isinstance(value, nethack.game_end_types):
        return str(value), value.name, int(value)
    if isinstance(value, enum.Enum):
        return type(value).__name__, value.name, value.value
    if value is nethack.game_end_types:
        return plain(dict(value.__members__))
    if isinstance(value, enum.EnumMeta | tuple | list):
        return [plain(item) for item in value]
    if isinstance(value, dict):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, np.ndarray | memoryview):
        array = np.asarray(value)
        return array.shape, str(array.dtype), zlib.crc32(array.tobytes())
    if isinstance(value, gymnasium.spaces.Box):
        return plain([value.low, value.high])
    return type(value).__name__, str(value)


def frame(observation):
    """With the one difference that the stand-in makes."""
    texts = ("message", "inv_strs", "screen_descriptions")
    return {
        key: plain(np.where(array > 127, np.uint8(63), array) if key in texts else array)
        for key, array in observation.items()
    }


def outcome(function, *arguments):
    try:
        return plain(function(*arguments))
    except (TypeError, ValueError, IndexError, KeyError, RuntimeError, OSError) as error:
        return next(kind.__name__ for kind in type(error).__mro__ if kind.__module__ == "builtins"
                    and kind is not Exception)  # fmt: skip


def names(module):
    found = vars(sys.modules[module]).items()
    return {
        name: "callable" if callable(value) and not hasattr(value, "__members__") else plain(value)
        for name, value in found
        if name[0] != "_"
        and not inspect.ismodule(value)
        and name != "NLE_ALLOW_SEEDING"  # for programs of nle 0.9
    }


def tables():
    def row(struct):
        return {name: plain(getattr(struct, name)) for name in dir(struct)
                if name[0] != "_" and not name.startswith("from_")}  # fmt: skip

    monsters = [nethack.permonst(index) for index in range(nethack.NUMMONS)]
    objects = [nethack.objclass(index) for index in np.arange(nethack.NUM_OBJECTS)]
    shown = [
        *map(nethack.objdescr.from_idx, range(nethack.NUM_OBJECTS)),
        *map(nethack.symdef.from_idx, range(nethack.MAXPCHARS)),
        *(nethack.class_sym.from_mlet(monster.mlet) for monster in monsters),
        *(nethack.class_sym.from_oc_class(kind.oc_class) for kind in objects),
    ]
    glyphs = np.arange(-1, nethack.MAX_GLYPH + 2, dtype=np.int16)
    samples = [glyphs, [[3, 400]], *range(-1, 5980, 41), *glyphs[::97]]
    return {
        "rows": [row(struct) for struct in (*monsters, *objects, *shown)],
        "reprs": list(map(repr, shown)),
        "names": [(nethack.OBJ_NAME(kind), nethack.OBJ_DESCR(kind)) for kind in objects],
        "keys": [outcome(nethack.action_id_to_type, key) for key in range(256)],
        "modified": [(nethack.C(key), nethack.M(key)) for key in ("a", "[", 113)],
        **{
            name: [plain(getattr(nethack, name)(sample)) for sample in samples]
            for name in dir(nethack)
            if name.startswith(("glyph_is", "glyph_to"))
        },
    }


def play(env, seed, most_steps):
    rng = random.Random(seed)
    choices = [index for index, key in enumerate(env.unwrapped.actions) if key not in AVOIDED]
    # Challenge hides its own.
    nethack.Nethack.set_initial_seeds(env.unwrapped.nethack, seed, seed + 1, False)
    observation, info = env.reset()
    steps = [(frame(observation), plain(info))]
    for _ in range(most_steps):
        observation, reward, terminated, truncated, info = env.step(rng.choice(choices))
        steps.append((frame(observation), plain([reward, terminated, bool(truncated), info])))
        if terminated or truncated:
            break
    return steps, int(info["end_status"]), str(env.unwrapped.nethack.how_done())


def episode(name, seed, most_steps=3000, **arguments):
    with gymnasium.make(name, observation_keys=KEYS, fix_moon_phase=True, **arguments) as env:
        return play(env, seed, most_steps)


def typed_episode(task, seed, keys):
    character = ["role:mon", "race:hum", "align:neu", "gender:mal"]  # nle's wizard needs these
    env = getattr(tasks, task)(
        observation_keys=KEYS,
        options=[*nethack.NETHACKOPTIONS, *character],
        actions=range(256),
        wizard=True,
        allow_all_modes=True,
        fix_moon_phase=True,
    )
    env.seed(seed, seed)
    observation, info = env.reset()
    steps, left = [], list(keys)
    while left and not info["end_status"]:
        key = ord(" ") if observation["misc"][2] else left.pop(0)
        observation, reward, _, _, info = env.step(key)
        steps.append((frame(observation), reward))
    env.close()
    return steps, int(info["end_status"])


def combined(names):
    """A class that derives from several tasks, and adds up the rewards and goals of others too."""
    from nle.env import tasks

    class Combined(*(getattr(tasks, f"NetHack{name}") for name in names.split())):
        pass

    class Borrowing(Combined):
        StepStatus = tasks.NetHackStaircase.StepStatus
        _is_episode_end = tasks.NetHackStaircasePet._is_episode_end

        def _reward_fn(self, *arguments):
            kinds = (tasks.NetHackGold, tasks.NetHackEat)
            return sum(kind._reward_fn(self, *arguments) for kind in kinds)

    arguments = {"observation_keys": ("glyphs", "blstats"), "fix_moon_phase": True}
    envs = [kind(**arguments) for kind in (Combined, Borrowing)]
    return [(sorted(env.nethack.options), play(env, 4, 300)) for env in envs]


def hooks(seed):
    """Each call that a subclass sees, with its arguments."""
    calls = []

    def watched(name):
        def hook(self, *args, **kwargs):
            calls.append((name, plain(args), kwargs))
            return getattr(tasks.NetHackStaircase, name)(self, *args, **kwargs)

        return hook

    watching = "_reward_fn _is_episode_end _check_abort _get_observation _perform_known_steps"
    watching += " _get_time_penalty _get_end_status _get_information _quit_game"
    task = type("Task", (tasks.NetHackStaircase,), {n: watched(n) for n in watching.split()})
    env = task(observation_keys=("chars", "blstats"), max_episode_steps=60, fix_moon_phase=True)
    play(env, seed, 100)
    env.close()
    places = "_glyph_index _blstats_index _message_index _program_state_index _internal_index"
    return calls, env._observation_keys, [getattr(env, name) for name in places.split()]


def seeding():
    env = base.NLE(observation_keys=["chars"], fix_moon_phase=True)
    game = env.nethack
    return [
        outcome(env.get_seeds),
        outcome(game.set_current_seeds, 1, 2),
        outcome(env.step, 0),
        outcome(env.seed, -1, 1),
        outcome(env.seed, 1.5, 1),
        outcome(env.seed, np.int64(3), 2**64 - 1, False, "nonsense"),
        outcome(env.reset),
        outcome(env.get_seeds),
        outcome(game.set_current_seeds, 8),
        outcome(env.get_seeds),
        [outcome(env.step, action) for action in [*range(8)] * 8 + [-1]],
        outcome(env.step, 86),
        outcome(env.seed, 1, 2, False, 3),
        outcome(env.reset),
        outcome(game.set_current_seeds, None, None, None),
        outcome(env.get_seeds),
        env.reset() and (env.get_seeds()[0] != 1, env.get_seeds()[2:]),
    ]


def rendering(mode):
    env = base.NLE(render_mode=mode, fix_moon_phase=True, observation_keys=KEYS)
    play(env, 4, 20)
    with contextlib.redirect_stdout(io.StringIO()) as printed:
        returned = plain(env.render())
        env.print_action_meanings()
    sheet = np.zeros((440, 650, 3), np.uint8)
    env.nethack.setup_tiles()
    env.nethack.get_tileset(sheet)
    env.close()
    return returned, printed.getvalue(), plain(sheet), repr(env)


def _recorded_keys(path):
    content, keys = io.BytesIO(bz2.decompress(path.read_bytes())), b""
    while header := content.read(13):
        _, _, size, channel = struct.unpack("<iiiB", header)
        keys += content.read(size) * (channel == 1)
    return keys


def _files(folder):
    def read(path):
        if not path.name.endswith("xlogfile"):
            return _recorded_keys(path)
        lines = path.read_text().replace(str(os.getpid()), "PID").splitlines()
        fields = [dict(field.split("=", 1) for field in line.split("\t")) for line in lines]
        wanted = ("points", "role", "name", "death", "turns", "ttyrecname")
        return [(list(line), [line.get(name) for name in wanted]) for line in fields]

    return {p.name.replace(str(os.getpid()), "PID"): read(p) for p in Path(folder).iterdir()}


def recorded_env():
    arguments = {"observation_keys": KEYS, "max_episode_steps": 30, "fix_moon_phase": True}
    env = tasks.NetHackScore(save_ttyrec_every=1, savedir="made/here", **arguments)
    for seed, steps in enumerate([30, 10, 30, 5]):  # two are left before their end
        play(env, seed, steps)
    env.close()
    return env.savedir == str(Path("made/here").absolute()), _files("made/here")


def recorded_raw_game():
    Path("raw").mkdir()
    game = nethack.Nethack(KEYS, ttyrec="raw/a", scoreprefix="raw/my.", fix_moon_phase=True)
    for seed, (name, keys) in enumerate([(None, b"  hj"), (None, b"  kl"), ("raw/b", b"  \xf1y")]):
        game.set_initial_seeds(seed, seed)
        game.reset(name)
        for key in keys:
            game.step(key)
    while not game.step(ord(" "))[1]:
        pass
    game.close()
    return _files("raw")


def _folders_log(game):
    """Without the fields that come from the clock or the account."""
    path = Path(game._vardir, "xlogfile")
    left_out = rb"(?<=\t)(deathdate|birthdate|uid|realtime|starttime|endtime)=\d+"
    return re.sub(left_out, rb"\1", path.read_bytes()).splitlines() if path.exists() else None


def game_folder(looks_first=False, **arguments):
    """Games that end in a death and at the step limit, and one that is left before its end."""
    env = tasks.NetHackScore(observation_keys=KEYS, fix_moon_phase=True, **arguments)
    logs = [_folders_log(env.nethack)] if looks_first else []
    for seed, limit, steps in [(12, 5000, 5000), (2, 5000, 5), (3, 30, 30)]:
        env._max_episode_steps = limit
        play(env, seed, steps)
        logs += [_folders_log(env.nethack)] if looks_first else []
    env.reset()
    logs.append(_folders_log(env.nethack))
    folder = Path(env.nethack._vardir)
    env.close()
    return logs, folder.exists()


def raw_games_folder():
    """The last game is left before its end."""
    game = nethack.Nethack(KEYS, ttyrec="first", fix_moon_phase=True)
    for seed, (name, keys) in enumerate([(None, b"\xf1y"), ("./next", b"\xf1y"), (None, b"hl")]):
        game.set_initial_seeds(seed, seed)
        game.reset(name)
        for key in b"  " + keys + b" " * 20:
            if game.step(key)[1]:
                break
    log = _folders_log(game)
    game.close()
    return log


HOOKS = """_check_abort _perform_known_steps _get_end_status _is_episode_end _reward_fn
    _get_time_penalty _get_observation _get_information _quit_game""".split()


def _checksums(observation):
    """As `frame`, in a tenth of the time."""
    masked = bytes(range(128)) + b"?" * 128
    return {
        key: zlib.crc32(a.tobytes().translate(masked) if key in ("message", "inv_strs") else a)
        for key, a in observation.items()
    }


def _shown(value):
    is_frame = isinstance(value, tuple) and isinstance(value[0], np.ndarray)
    return _checksums(dict(zip(KEYS, value, strict=False))) if is_frame else plain(value)


def _meddle(env, rng, patches, calls):
    """Do one of the things that programs do to an environment between two steps."""

    def put(target, name, value):
        patches.enter_context(mock.patch.object(target, name, value, create=True))

    def watch(target, name):
        def hook(*args, **kwargs):
            calls.append((name, [_shown(arg) for arg in args[isinstance(target, type) :]]))
            return its_own(*args, **kwargs)

        if its_own := getattr(target, name, None):
            put(target, name, hook)

    def scribble():
        for key, array in zip(env._observation_keys, env.last_observation, strict=True):
            if not key.startswith("tty_"):  # of which nle rewrites only the changed lines
                array[...] = 3

    game_hook = rng.choice(["step", "step", "in_normal_game", "how_done"])
    rng.choice(
        [
            lambda: watch(env, rng.choice(HOOKS)),
            lambda: watch(type(env), rng.choice(HOOKS)),
            lambda: watch(base.NLE, rng.choice(HOOKS)),
            lambda: watch(env.nethack, game_hook),
            lambda: watch(nethack.Nethack, game_hook),
            lambda: put(env, "penalty_step", -0.3),
            lambda: put(env, "penalty_time", -0.07),
            lambda: put(env, "penalty_mode", rng.choice(["linear", "square", "always"])),
            lambda: put(env, "_max_episode_steps", env._steps + rng.randrange(200)),
            lambda: put(env, "no_progress_timeout", rng.randrange(20, 200)),
            lambda: put(env, "_allow_all_modes", not env._allow_all_modes),
            lambda: put(env, "_allow_all_yn_questions", not env._allow_all_yn_questions),
            lambda: put(env, "actions", env.actions[::-1]),
            lambda: put(env, "_original_observation_keys", KEYS[:3]),
            lambda: put(env, "_original_indices", env._original_indices[:5]),
            lambda: put(env, "oracle_glyph", nethack.GLYPH_CMAP_OFF + 23),  # the stairs up
            lambda: put(base, "SKIP_EXCEPTIONS", (b"What",)),
            lambda: setattr(env, "_frozen_steps", 5),
            lambda: env.nethack.step(0x1B),
            scribble,
        ]
    )()


def _varied_episode(name, seed, keys, prepare):
    rng = random.Random(f"{name} {seed}")
    arguments = {
        "max_episode_steps": [5000, 400, 150][seed % 3],
        "character": rng.choice(["@", "tou-hum-neu-fem", "wiz-elf-cha-mal"]),
        **({"allow_all_modes": rng.random() < 0.3} if rng.random() < 0.4 else {}),
        **({"allow_all_yn_questions": rng.random() < 0.5} if rng.random() < 0.4 else {}),
        **({"actions": base.FULL_ACTIONS} if rng.random() < 0.3 and "Chall" not in name else {}),
    }
    env = gymnasium.make(name, observation_keys=keys, fix_moon_phase=True, **arguments).unwrapped
    nethack.Nethack.set_initial_seeds(env.nethack, seed, seed + 1, False)
    env.reset()
    prepare(env)
    steps, counts = [], "_steps _frozen_steps _no_progress_count _turns dungeon_explored".split()
    with contextlib.closing(env), contextlib.ExitStack() as patches:
        terminated, calls = False, []
        while not terminated:
            if (roll := rng.random()) < 0.05:
                patches.close()
            elif roll < 0.08:
                _meddle(env, rng, patches, calls)
            while env.actions[action := rng.randrange(len(env.actions))] in AVOIDED:
                pass
            observation, reward, terminated, truncated, info = env.step(action)
            shown = _checksums(observation)
            described = shown.pop("screen_descriptions", None)
            state = [getattr(env, count, None) for count in counts]
            state[-1] = state[-1] and sorted((*map(int, at), int(n)) for at, n in state[-1].items())
            results = plain([reward, terminated, bool(truncated), info])
            steps.append((calls[:], results, state, shown, described))
            calls.clear()
    return steps, int(info["end_status"])


def varied_episode(name, seed):
    """A whole episode with random arguments, in which the program meddles now and then.

    The stand-in plays it twice: as it would, and by nle's hooks alone.
    """
    if not IS_STAND_IN:
        return _varied_episode(name, seed, KEYS, lambda env: None)
    were_fast = []

    def count_fast_steps(env):
        def play(env, action, its_own=env._fast_step.play):
            were_fast.append(bool(result := its_own(env, action)))
            return result

        env._fast_step.play = play

    keys = [*KEYS, "screen_descriptions"]
    fast = _varied_episode(name, seed, keys, count_fast_steps)
    slow = _varied_episode(name, seed, keys, lambda env: setattr(env, "_fast_step", None))
    return fast, slow, sum(were_fast)


def random_episode(name, seed, descriptions):
    """A checksum of what each step shows, but for the descriptions themselves."""
    is_level, rng = name.startswith("MiniHack"), random.Random(seed)
    if is_level:
        importlib.import_module("minihack")
    keys = [*KEYS[:6], *KEYS[8:-1], *["screen_descriptions"] * descriptions]
    with gymnasium.make(name, observation_keys=keys, fix_moon_phase=True) as env:
        if is_level and not descriptions and not IS_STAND_IN:  # as docs/parity.md advises
            game = env.unwrapped.nethack
            game._pynethack.set_buffers(**{**game._obs_buffers, "screen_descriptions": None})
        choices = [index for index, key in enumerate(env.unwrapped.actions) if key not in AVOIDED]
        env.unwrapped.seed(seed, seed)
        observation, steps, done = env.reset()[0], [], False
        while not done:
            observation.pop("screen_descriptions", None)
            steps.append(hash(tuple(_checksums(observation).values())))
            observation, _, done, _, _ = env.step(rng.choice(choices))
    return steps


def minihack_episode(name, seed, most_steps, descriptions):
    """nle's descriptions can change its game, so they are hidden from minihack unless asked for."""
    import minihack

    random.seed(seed)  # minihack draws some levels with these
    np.random.seed(seed)
    crops = [key for key in minihack.base.MH_DEFAULT_OBS_KEYS if key.endswith("_crop")]
    keys = [key for key in KEYS if key not in ("program_state", "internal", "misc")] + crops
    keys += ["screen_descriptions"] * descriptions
    with gymnasium.make(name, observation_keys=keys, fix_moon_phase=True) as env:
        game = env.unwrapped.nethack
        if not descriptions:  # the stand-in still computes them, which must change nothing
            spare = game._obs_buffers["screen_descriptions"].copy() if IS_STAND_IN else None
            game._pynethack.set_buffers(**{**game._obs_buffers, "screen_descriptions": spare})
        return play(env, seed, most_steps)


IS_STAND_IN = "nlectl" in sys.modules and Path(nle.__file__).is_symlink()

if __name__ == "__main__":
    function, calls = pickle.loads(Path("calls").read_bytes())
    results = [globals()[call.pop("function", function)](**call) for call in calls]
    Path("results").write_bytes(pickle.dumps((IS_STAND_IN, results)))
