"""What the real minihack needs on the stand-in, done to each of its modules as it is imported."""

import inspect
import random
from collections.abc import Callable, Sequence
from functools import wraps
from pathlib import Path
from typing import Any

from nlectl.compat import interface
from nlectl.errors import SettingsError
from nlectl.import_hook import after_import


def repair_on_import() -> None:
    after_import("minihack.navigation", _refuse_the_other_interface)
    after_import("minihack.navigation", _name_the_game_env)
    after_import("minihack.navigation", _speed_up)
    after_import("minihack.skills", _spell_the_caveman)
    after_import("minihack.envs.boxohack", _repair_boxoban)


def _refuse_the_other_interface(module: Any) -> None:
    """It would fail on its spaces, with no word of why. A program may import it and not use it."""
    if (its_own := interface.minihacks_package()) in (None, interface.current()):
        return

    def refuse(*args: Any, **kwargs: Any) -> None:
        raise SettingsError(
            f"the installed minihack is for {its_own}, but nle's classes were loaded for "
            f"{interface.current()}",
            f"Use `nlectl run --nle {interface.RELEASES[str(its_own)]}`.",
        )

    module.MiniHack.__init__ = refuse


def _name_the_game_env(module: Any) -> None:
    """Before 0.1.4, minihack knows `nethack` by the name that nle 0.8 gave it."""
    if "env" in module.MiniHack._patch_nhdat.__code__.co_names:  # noqa: SLF001
        module.MiniHack.env = property(lambda self: self.nethack)


def _speed_up(module: Any) -> None:
    from nlectl.compat.fast_minihack import speed_up

    base = inspect.getmodule(module.MiniHack)
    speed_up(module.MiniHack, getattr(base, "GlyphMapper", None))


def _spell_the_caveman(module: Any) -> None:
    """minihack 0.1 has a typing error in its hero, which only the stand-in's wizard mode reads."""
    its_init = module.MiniHackSkill.__init__

    @wraps(its_init)
    def init(self: Any, *args: Any, **kwargs: Any) -> None:
        hero = {"character": "cav-hum-neu-mal"} if kwargs.get("wizard") else {}
        its_init(self, *args, **hero | kwargs)

    if "cav-hum-new-mal" in its_init.__code__.co_consts:
        module.MiniHackSkill.__init__ = init


def _repair_boxoban(module: Any) -> None:
    read_its_own = module.load_boxoban_levels

    def load(folder: str) -> Sequence[str]:
        """Levels that minihack's own script has downloaded come first."""
        path = Path(folder)
        if path.is_dir() or not path.is_relative_to(module.LEVELS_PATH):
            return read_its_own(folder)  # type: ignore[no-any-return]
        return _Levels(path.relative_to(module.LEVELS_PATH).as_posix())

    module.load_boxoban_levels = load
    if list(inspect.signature(module.BoxoHack.reset).parameters) == ["self", "options"]:
        module.BoxoHack.reset = _taking_a_seed(module.BoxoHack.reset)


class _Levels(Sequence[str]):
    """One part of the data set, in minihack's form. A puzzle is read only once it is chosen."""

    def __init__(self, part: str) -> None:
        from nlectl.boxoban.puzzles import Puzzles, check_levels_dir

        self._puzzles = Puzzles(part, check_levels_dir(None))
        self._count = self._puzzles.count()

    def __len__(self) -> int:
        return self._count

    def __getitem__(self, index: Any) -> Any:
        if isinstance(numbers := range(self._count)[index], range):
            return [self[number] for number in numbers]
        return "".join(f"{row}\n" for row in self._puzzles.at(numbers))


def _taking_a_seed(its_reset: Callable[..., Any]) -> Callable[..., Any]:
    """minihack 1.0 refuses Gymnasium's `seed`, and reads its goals before it has any."""

    def reset(self: Any, seed: int | None = None, options: Any = None) -> Any:
        import gymnasium

        gymnasium.Env.reset(self, seed=seed)
        levels, self._goal_pos_set = self._levels, None
        if seed is not None:
            self._levels = [random.Random(seed).choice(levels)]
        try:
            return its_reset(self, options=options)
        finally:
            self._levels = levels

    return reset
