"""Turns nle 1.3's environment class into nle 0.9's, which programs on the old `gym` expect."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

from nlectl.import_hook import after_import

if TYPE_CHECKING:
    from .base import NLE as _Newer  # noqa: N811
else:
    _Newer = object


class OldInterface(_Newer):
    """It overrides no hook, so that the steps stay as fast as the newer class makes them."""

    metadata = {key: ["human", "ansi"] for key in ("render.modes", "render_modes")}  # noqa: RUF012

    def __init__(self, *args: Any, archivefile: object = None, **kwargs: Any) -> None:
        """nle 0.7 and 0.8 ignore `archivefile`, and the Challenge's starter kit passes it."""
        super().__init__(*args, **kwargs)

    def reset(self, wizkit_items: Iterable[str] | None = None) -> Any:  # type: ignore[override]
        return super().reset(options={"wizkit_items": wizkit_items})[0]

    def step(self, action: Any) -> Any:
        observation, reward, done, _, info = super().step(action)
        return observation, reward, done, info

    def seed(self, core: int | None = None, disp: int | None = None, reseed: bool = False) -> Any:  # type: ignore[override]
        return super().seed(core, disp, reseed)[:3]

    def render(self, mode: str | None = None) -> Any:
        if mode == "pixel" != self.render_mode:
            raise NotImplementedError("nle 0.9 has no render mode 'pixel'")
        earlier, self.render_mode = self.render_mode, mode or self.render_mode
        try:
            return super().render()
        finally:
            self.render_mode = earlier

    @cached_property
    def _actions(self) -> Sequence[int]:
        """Until nle 0.8, this was the only way to a key's index, and so most bots read it."""
        return self.actions


def _stop_checking(module: Any) -> None:
    """The checker of gym 0.24 fails on any dict of arrays, and that of later ones on numpy 2."""
    its_init = module.PassiveEnvChecker.__init__

    def init(self: Any, env: Any) -> None:
        its_init(self, env)
        if isinstance(env.unwrapped, OldInterface):
            self.checked_reset = self.checked_step = self.checked_render = True

    module.PassiveEnvChecker.__init__ = init


def with_old_interface(newer: type) -> Any:
    after_import("gym.wrappers.env_checker", _stop_checking)
    return type(newer.__name__, (OldInterface, newer), {"__module__": newer.__module__})
