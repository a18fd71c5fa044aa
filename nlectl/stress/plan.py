"""What a campaign plays. A trial depends only on the plan, its level and its number."""

import hashlib
import itertools
import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from nlectl import tables
from nlectl.engine.settings import Settings
from nlectl.errors import SettingsError
from nlectl.portable.navigation.level_names import Level
from nlectl.stress.process import Target

_KEYS_PER_BATCH = 5000  # a trial costs about as much as 100 keys
_LEAK_CHECK_MIN_TRIALS = 1000  # trials; below that, the check would take longer than the campaign

#: Commands that end the game, or crash it on purpose.
_EXCLUDED_COMMANDS = ("panic", "quit", "exploremode", "suspend", "shell")
#: Repeated in the vocabulary, so that the policy often wishes for items and creates monsters.
_FREQUENT_WIZARD_COMMANDS = ("wizwish",) * 8 + ("wizgenesis",) * 3


@dataclass(frozen=True)
class Shard:
    index: int = 0
    count: int = 1

    @classmethod
    def parse(cls, text: str) -> "Shard":
        """Shards 0 and N are the same one, so job arrays may count from 0 or from 1."""
        match = re.fullmatch(r"\s*([0-9]{1,9})\s*/\s*([0-9]{1,9})\s*", text)
        if not match or not int(match[1]) <= int(match[2]) > 0:
            raise SettingsError(
                f"--shard takes I/N, where I is at most N, not {text!r:.40}",
                "For four jobs: 1/4 to 4/4, or 0/4 to 3/4.",
            )
        return cls(int(match[1]) % int(match[2]), int(match[2]))


@dataclass(frozen=True)
class Batch:
    level: Level | None
    trials: range
    for_leaks: bool = False  # these trials are played over and over, and not counted


@dataclass(frozen=True)
class Plan:
    settings: Settings
    levels: tuple[Level | None, ...] = (None,)  # None only resets
    trials: int | None = 1000  # for each level; None goes on until it is stopped
    key_count: int = 0
    seed: int = 0
    shard: Shard = field(default_factory=Shard)
    target: Target = field(default_factory=Target)
    flags: tuple[str, ...] = ()  # those that chose the trials, for the record
    reference: Target | None = None  # on which each game is played too
    marks_edges: bool = False  # the target has the coverage profile, and its edges are wanted
    has_corpus: bool = False
    names_character: bool = False  # else a guided campaign draws one for each game

    @property
    def has_trials(self) -> bool:
        """If not, it only plays a corpus."""
        return self.trials != 0

    def game_seed(self, level: Level | None, trial: int) -> int:
        digest = hashlib.blake2b(f"{self.seed} {level} {trial}".encode(), digest_size=6).digest()
        return int.from_bytes(digest, "big")

    def trials_of(self, level_index: int) -> range:
        """The numbers of this shard's trials. Trials are dealt round-robin across all levels."""
        first = (self.shard.index - level_index) % self.shard.count
        return range(first, 1 << 62 if self.trials is None else self.trials, self.shard.count)

    def size(self) -> int | None:
        return self.trials and sum(map(len, map(self.trials_of, range(len(self.levels)))))

    def batches(self) -> Iterator[Batch]:
        """Cycles through the levels, so that a campaign that is cut short has covered them all."""
        is_long = not self.trials or self.trials * len(self.levels) >= _LEAK_CHECK_MIN_TRIALS
        if is_long and self.shard.index == 0:
            yield Batch(self.levels[0], range(1), for_leaks=True)
        length = max(1, _KEYS_PER_BATCH // (100 + self.key_count))
        for start in itertools.count(0, length):
            round_ = [
                Batch(level, self.trials_of(index)[start : start + length])
                for index, level in enumerate(self.levels)
            ]
            if not any(batch.trials for batch in round_):
                return
            yield from (batch for batch in round_ if batch.trials)


def parse_duration(text: str) -> float:
    """Seconds, from "90", "45s", "30m" or "2h"."""
    units = {"": 1, "s": 1, "sec": 1, "m": 60, "min": 60, "h": 3600, "d": 86400}
    match = re.fullmatch(r"\s*([0-9]{1,9}(?:\.[0-9]+)?)\s*([a-z]*)\s*", text.lower())
    if not match or match[2] not in units or not float(match[1]):
        raise SettingsError(f"--duration takes a time such as 90, 45s, 30m or 2h, not {text!r:.40}")
    return float(match[1]) * units[match[2]]


def policy_vocabulary(wizard: bool) -> dict[str, list[str]]:
    """What the random policy types, from the game's own tables."""
    keys = {
        command.name: chr(command.key) if command.key else f"#{command.name}\r"
        for command in tables.commands()
        if command.name not in _EXCLUDED_COMMANDS and (wizard or not command.wizard_only)
    }
    prefixes = {"!": "potion of ", "?": "scroll of ", "+": "spellbook of "}
    prefixes |= {"/": "wand of ", "=": "ring of "}
    classes = tables.object_classes()
    return {
        "commands": [*keys.values(), *(keys[name] for name in _FREQUENT_WIZARD_COMMANDS if wizard)],
        "monsters": [monster.name for monster in tables.monsters()],
        "objects": [
            prefixes.get(classes[item.object_class].symbol, "") + item.name
            for item in tables.objects()[1:]
            if item.name
        ],
    }
