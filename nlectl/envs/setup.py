"""What the plain and the vector environment have in common: their games, and how they are used."""

import dataclasses
import warnings
from collections.abc import Mapping
from functools import cached_property
from typing import Any

from nlectl.batch.game_batch import Episodes
from nlectl.batch.output_buffers import Handouts
from nlectl.batch.rules import Goal
from nlectl.engine.reproducer import settings_from_json, to_json
from nlectl.engine.settings import Settings, check_number, check_settings
from nlectl.envs import rendering
from nlectl.envs.action_set import ActionSet
from nlectl.envs.arguments import SETTING_NAMES, Arguments, check_choice
from nlectl.envs.info import CrashWarning
from nlectl.envs.observer import Observer
from nlectl.errors import GameCrashed, SettingsError, StateError
from nlectl.recordings.recorder import recorder_for


class Setup:
    def __init__(
        self,
        arguments: Arguments,
        goal: Goal,
        *,
        count: int | None = None,
        messages: bool = True,
        extra_keys: tuple[str, ...] = (),
        settings: Settings | None = None,
    ) -> None:
        """With a `count`, observations have a row for each of so many games."""
        self.arguments, self._is_batch = arguments, count is not None
        self.settings = settings or arguments.settings()
        self.actions = ActionSet(() if arguments.actions is None else arguments.actions)
        crop_size = (arguments.obs_crop_h, arguments.obs_crop_w)
        self.observer = Observer(arguments.observation_keys, crop_size, arguments.obs_crop_pad)
        every = check_number("save_ttyrec_every", arguments.save_ttyrec_every or 0, 0, 1 << 62)
        keys = (*self.observer.whole_keys, *extra_keys)
        if arguments.render_mode is not None:
            mode = check_choice("render_mode", arguments.render_mode, list(rendering.MODES))
            keys += rendering.MODES[mode][0]
        self.rules = arguments.rules(goal)
        self.episodes = Episodes(
            self.settings, self.rules, keys, count or 1, messages, self.observer.crops
        )
        self._has_warned = False
        self.recorder = None
        if every:
            self.recorder = recorder_for(self.episodes.games, every, arguments.savedir)
            self.episodes.after_run = self.recorder.check

    @cached_property
    def episodes(self) -> Episodes:
        """A plain attribute, which a step reads quickly, until `close` takes it away."""
        raise StateError("the environment is closed")

    @cached_property
    def handouts(self) -> Handouts:
        """With no arrays, unless observations are plain copies. Ask once the keys are final."""
        is_plain = self.arguments.copy and not self.observer.derived
        arrays, keys = self.episodes.arrays, self.observer.keys if is_plain else ()
        sources = {key: arrays[key] if self._is_batch else arrays[key][0] for key in keys}
        return Handouts(sources, len(self.episodes.games))

    @property
    def savedir(self) -> str | None:
        return str(self.recorder.folder) if self.recorder else None

    def close(self) -> None:
        for name in ("episodes", "handouts"):
            vars(self).pop(name, None)
        if self.recorder:
            self.recorder.close()

    def apply_reset_options(self, options: Mapping[str, Any] | None) -> None:
        for name in options or {}:
            check_choice("reset option", name, ["wizkit_items"])
        if options and options["wizkit_items"] is not None:
            kit = check_settings(wizard=self.settings.wizard, wizkit=options["wizkit_items"]).wizkit
            self.use_wizkit(kit)

    def use_wizkit(self, kit: tuple[str, ...]) -> None:
        """As in nle, the kit stays for later resets."""
        if kit != self.settings.wizkit:
            if not self.settings.wizard:
                raise SettingsError("a wizkit needs wizard mode", "Pass wizard=True.")
            settings = dataclasses.replace(self.settings, wizkit=kit)
            self.episodes.use_settings(settings)
            self.settings = settings
            if self.recorder:
                self.recorder.attach(self.episodes.games)

    def report(self, crash: GameCrashed) -> dict[str, Any]:
        """Warn of the first crash, and give the reproducer for `info`."""
        if not self._has_warned:
            self._has_warned = True
            advice = 'The episode was cut short, and info["reproducer"] plays it again.'
            warnings.warn(f"{crash}. {advice} This is said once.", CrashWarning, stacklevel=4)
        return {**crash.reproducer, "kind": crash.kind}

    def to_plain(self) -> dict[str, Any]:
        """The arguments as they were understood, which needs none of the user's files."""
        plain = {k: v for k, v in vars(self.arguments).items() if k not in SETTING_NAMES}
        plain["savedir"] = self.savedir or plain["savedir"]
        plain["actions"] = self.actions.keys
        plain["observation_keys"] = list(self.observer.keys)
        plain["seeds"] = self.rules.seeds.tolist() or None
        return {"arguments": plain, "settings": to_json(self.settings, None)}


def from_plain(plain: Mapping[str, Any]) -> tuple[Arguments, Settings]:
    return Arguments(**plain["arguments"]), settings_from_json(plain["settings"])
