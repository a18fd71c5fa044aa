"""The table of MiniHack's named tasks, as plain data. `nlectl.catalogue` plays them."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from nlectl.actions import Command, CompassDirection


@dataclass(frozen=True)
class Named:
    """A family of tasks, or with `id` set, one of them."""

    family: str
    #: What the hero has to do, in a few words.
    summary: str
    max_episode_steps: int
    #: The key of its level's recipe, in `nlectl.catalogue.recipes`.
    level: str
    #: The recipe's parameters: those that are part of the task, and those that a user may change.
    fixed: Mapping[str, Any] = field(default_factory=dict)
    level_arguments: Mapping[str, Any] = field(default_factory=dict)
    #: The key of its rewards and endings in `nlectl.catalogue.rules`, and the arguments of those.
    rule: str = "stairs"
    rule_arguments: Mapping[str, Any] = field(default_factory=dict)
    #: It has the defaults of "Navigation" or of "Skill", except for these.
    kind: str = "Navigation"
    defaults: Mapping[str, Any] = field(default_factory=dict)
    id: str = ""

    def task(self, name: str, limit: int = 0, version: int = 0, **parameters: Any) -> "Named":
        """A member of the family, whose level has these parameters."""
        changed = {k: v for k, v in parameters.items() if k in self.level_arguments}
        return replace(
            self,
            id=f"MiniHack-{name}-v{version}",
            max_episode_steps=limit or self.max_episode_steps,
            fixed={**self.fixed, **{k: v for k, v in parameters.items() if k not in changed}},
            level_arguments={**self.level_arguments, **changed},
        )

    def having(self, **defaults: Any) -> "Named":
        return replace(self, defaults={**self.defaults, **defaults})

    def moving(self, commands: str) -> "Named":
        """Its actions are the eight moves, and then these."""
        return self.having(actions=(*CompassDirection, *(Command[c] for c in commands.split())))

    def both(self, name: str, commands: str, limit: int = 0, **parameters: Any) -> list["Named"]:
        """The task with all the actions, and with few. FIRE and READ are the keys f and r, which
        choose the new item and the right hand.
        """
        return [
            self.task(f"{name}-Full", limit, **parameters),
            self.moving(f"PICKUP {commands}").task(f"{name}-Restricted", limit, **parameters),
        ]


#: For a level of MiniGrid's whose doors are locked.
DOOR_ACTIONS = (*CompassDirection, Command.OPEN, Command.KICK)
_KNIGHT = "kni-hum-law-fem"


def _open_levels() -> Iterator[Named]:
    plain = {"size": 5, "random": True, "n_monster": 0, "n_trap": 0, "lit": True}
    room = Named("Room", "Reach the stairs in one room", 100, "room", level_arguments=plain)
    for size, monsters, traps in ((5, 1, 1), (15, 3, 15)):
        variants: dict[str, dict[str, Any]] = {
            "": {"random": False},
            "Random-": {},
            "Dark-": {"lit": False},
            "Monster-": {"n_monster": monsters},
            "Trap-": {"n_trap": traps},
            "Ultimate-": {"lit": False, "n_monster": monsters, "n_trap": traps},
        }
        for name, changes in variants.items():
            yield room.task(f"Room-{name}{size}x{size}", 20 * size, size=size, **changes)

    wide = {"n_monster": 0, "n_boulder": 5, "narrow": False, "lava": False}
    summary = "Push boulders into a river, and cross it"
    river = Named("River", summary, 350, "river", level_arguments=wide)
    yield river.task("River")
    yield river.task("River-Monster", n_monster=5)
    yield river.task("River-Lava", lava=True)
    yield river.task("River-MonsterLava", n_monster=5, lava=True)
    yield river.task("River-Narrow", narrow=True)

    summary = "Fight six giant rats in a corridor, and reach the stairs"
    battle = Named("CorridorBattle", summary, 350, "battle", level_arguments={"lit": True})
    yield battle.having(character=_KNIGHT).task("CorridorBattle")
    yield battle.having(character=_KNIGHT).task("CorridorBattle-Dark", lit=False)

    hiding = Named("HideNSeek", "Reach the stairs, unseen by a strong monster", 200, "file")
    yield hiding.task("HideNSeek", file="hidenseek")
    for name, limit in (("Mapped", 200), ("Lava", 200), ("Big", 400)):
        yield hiding.task(f"HideNSeek-{name}", limit, file=f"hidenseek_{name.lower()}")


def _mazes() -> Iterator[Named]:
    corridor = Named("Corridor", "Find the stairs among rooms and corridors", 1000, "file")
    corridor = corridor.moving("OPEN KICK SEARCH")
    for rooms in (2, 3, 5):
        yield corridor.task(f"Corridor-R{rooms}", file=f"corridor{rooms}")

    small = {"w": 9, "h": 9, "premapped": False}
    maze = Named("MazeWalk", "Find the stairs in a random maze", 0, "maze", level_arguments=small)
    for w, h, limit in ((9, 9, 200), (15, 15, 1000), (45, 19, 1000)):
        yield maze.task(f"MazeWalk-{w}x{h}", limit, w=w, h=h)
        yield maze.task(f"MazeWalk-Mapped-{w}x{h}", limit, w=w, h=h, premapped=True)

    labyrinth = Named("Labyrinth", "Reach the middle of a fixed labyrinth", 0, "labyrinth")
    yield labyrinth.task("Labyrinth-Small", 400, big=False)
    yield labyrinth.task("Labyrinth-Big", 1000, big=True)

    summary = "Reach a maze's stairs, and eat the apples that lie farther on"
    explore = Named("ExploreMaze", summary, 500, "file", rule="explore_maze")
    explore = explore.moving("OPEN KICK SEARCH EAT")
    explore = explore.having(autopickup=False, allow_all_yn_questions=True)
    for name in ("Easy", "Hard"):
        file = f"exploremaze{name.lower()}"
        yield explore.task(f"ExploreMaze-{name}", file=file)
        yield explore.task(f"ExploreMaze-{name}-Mapped", file=f"{file}_premapped")

    summary = "Remember a monster, and so choose the fork with no trap"
    memento = Named("Memento", summary, 5000, "file", rule="memento")
    for name, file in (("Short-F2", "short"), ("F2", "easy"), ("F4", "hard")):
        yield memento.task(f"Memento-{name}", file=f"memento_{file}")


def _puzzles() -> Iterator[Named]:
    summary = "Fetch a key, unlock a door, and reach the stairs"
    keys = Named("KeyRoom", summary, 200, "file", rule="key_room")
    keys = keys.moving("PICKUP APPLY").having(autopickup=False)
    yield keys.task("KeyRoom-Fixed-S5", file="key_and_door")
    small = {"room_size": 5, "subroom_size": 2, "lit": True}
    keys = replace(keys, level="key_room", level_arguments=small)
    for name, lit in (("KeyRoom", True), ("KeyRoom-Dark", False)):
        yield keys.task(f"{name}-S5", lit=lit)
        yield keys.task(f"{name}-S15", 400, room_size=15, subroom_size=5, lit=lit)

    shaping = {"penalty_time": -0.001, "reward_shaping_coefficient": 0.1}
    summary = "Fill every pit with a boulder, and reach the stairs"
    sokoban = Named("Sokoban", summary, 2000, "file", rule="sokoban", rule_arguments=shaping)
    sokoban = sokoban.moving("OPEN EAT PICKUP")
    for name in "1a 1b 2a 2b 3a 3b 4a 4b".split():
        yield sokoban.task(f"Sokoban{name}", version=1, file=f"soko{name}")

    boxoban = replace(
        sokoban.having(actions=tuple(CompassDirection)[:4]),
        family="Boxoban",
        summary="Push four boulders onto four fountains",
        level="boxoban",
        level_arguments={"level_set": "", "level_mode": "train", "flags": (), "levels_dir": None},
        rule="boxoban",
    )
    yield boxoban.task("Boxoban-Unfiltered", 400, level_set="unfiltered")
    yield boxoban.task("Boxoban-Medium", 400, level_set="medium")
    yield boxoban.task("Boxoban-Hard", 400, level_set="hard", level_mode="")


def _grids() -> Iterator[Named]:
    plain = {"env_name": "", "num_mon": 0, "num_trap": 0, "door_state": "closed"}
    summary = "Reach the stairs in the last of a chain of rooms"
    rooms = Named("MultiRoom", summary, 0, "grid", level_arguments=plain | {"lava_walls": False})
    for count, layout, limit in ((2, "-S4", 40), (4, "-S5", 120), (6, "", 240), (10, "", 360)):
        lava, locked, opened = (
            {"lava_walls": True},
            {"door_state": "locked"},
            {"door_state": "open"},
        )
        variants: dict[str, dict[str, Any]] = {"": {}, "-Lava": lava}
        if count <= 6:
            monsters = {"num_mon": count * 3 // 2}
            variants |= {
                "-Locked": locked,
                "-Monster": monsters,
                "-LavaMonsters": {**lava, "num_mon": count // 2},
                "-Extreme": {**lava, **locked, **monsters},
            }
        if count >= 6:
            variants |= {"-OpenDoor": opened, "-Lava-OpenDoor": {**lava, **opened}}
        grid = f"MiniGrid-MultiRoom-N{count}{layout}-v0"
        for name, changes in variants.items():
            family = (
                rooms.having(actions=DOOR_ACTIONS) if locked.items() <= changes.items() else rooms
            )
            yield family.task(f"MultiRoom-N{count}{name}", limit, env_name=grid, **changes)

    sizes = ["S9N1", "S9N2", "S9N3", "S11N5"]
    for kind, barrier, more in (("Lava", "lava", ["S19N13", "S19N17"]), ("Simple", "walls", [])):
        summary = f"Reach the stairs through gaps in lines of {barrier}"
        crossing = replace(rooms, family="Crossing", summary=summary)
        for name in (f"{kind}Crossing{size}" for size in sizes + more):
            yield crossing.task(name, 100, env_name=f"MiniGrid-{name}-v0")


def _simple_skills() -> Iterator[Named]:
    for name, rule, summary, thing in (
        ("Eat", "eat", "Eat an apple", "%apple"),
        ("Pray", "pray", "Pray on an altar", "altar"),
        ("Sink", "sink", "Drink from a sink", "sink"),
        ("Wield", "wield", "Wield a dagger", ")dagger"),
        ("Wear", "wear", "Wear a robe", "[robe"),
        ("PutOn", "put_on", "Put on an amulet", '"amulet of life saving'),
        ("Zap", "zap", "Zap a wand", "/enlightenment"),
        ("Read", "read", "Read a scroll", "?blank paper"),
    ):
        skill = Named("Simple", summary, 250, "thing", {"thing": thing}, rule=rule, kind="Skill")
        yield skill.task(name)
        yield skill.task(f"{name}-Fixed", fixed=True)
        yield skill.task(f"{name}-Distr", distractions=True)

    door = Named("Door", "Open a door, and reach the stairs", 250, "file", kind="Skill")
    yield door.task("ClosedDoor", file="closed_door")
    door = replace(door, summary="Kick a door open, and reach the stairs")
    yield door.task("LockedDoor", file="locked_door")
    yield door.task("LockedDoor-Fixed", file="locked_door_fixed")


def _item_skills() -> Iterator[Named]:
    potion, ring, boots = "!levitation", "=levitation", "[levitation boots"
    wand, horn = "/cold", "(frost horn"

    summary = "Start to levitate"
    levitate = Named("Levitate", summary, 250, "item", {"size": 5}, rule="levitate", kind="Skill")
    for name, item, commands in (
        ("Boots", boots, "WEAR FIRE"),
        ("Ring", ring, "PUTON FIRE READ"),
        ("Potion", potion, "QUAFF FIRE"),
    ):
        yield from levitate.both(f"Levitate-{name}", commands, items=(item,))
        yield levitate.task(f"Levitate-{name}-Fixed", items=(item,), fixed=True)
    yield levitate.task("Levitate-Random-Full", 400, items=(potion, ring, boots))

    summary = "Make a bolt of cold bounce off a wall"
    freeze = Named("Freeze", summary, 250, "item", {"size": 8}, rule="freeze", kind="Skill")
    yield from freeze.both("Freeze-Wand", "ZAP FIRE", items=(wand,))
    yield from freeze.both("Freeze-Horn", "APPLY FIRE", items=(horn,))
    yield from freeze.both("Freeze-Random", "ZAP APPLY FIRE", items=(wand, horn), greets=True)
    freeze = Named("Freeze", "Freeze a river of lava, and cross it", 250, "lava", kind="Skill")
    yield from freeze.both("Freeze-Lava", "ZAP APPLY FIRE", items=(wand, horn))

    lava = Named("LavaCross", "Levitate over a river of lava", 400, "lava", kind="Skill")
    for name, item, keys in (("Potion", potion, "QUAFF FIRE"), ("Ring", ring, "PUTON FIRE READ")):
        yield from lava.both(f"LavaCross-Levitate-{name}-Pickup", keys, items=(item,))
        yield from lava.having(autopickup=True).both(
            f"LavaCross-Levitate-{name}-Inv", keys, items=(item,), underfoot=True
        )
    commands = "WEAR QUAFF PUTON FIRE READ"
    yield from lava.both("LavaCross-Levitate", commands, items=(potion, ring, boots))
    lava = replace(lava, summary="Cross a river of lava by whatever means is at hand", level="file")
    commands = "ZAP WEAR APPLY QUAFF PUTON FIRE READ"
    yield from lava.both("LavaCross", commands, 250, file="lava_crossing")


def _quests() -> Iterator[Named]:
    summary = "Kill a minotaur with a wand of death"
    easy = Named("WoD", summary, 50, "death_in_hand", rule="kill_minotaur", kind="Skill")
    yield from easy.having(autopickup=True).both("WoD-Easy", "ZAP FIRE")
    for name, limit, level in (
        ("Medium", 150, "death_in_corridor"),
        ("Hard", 400, "death_in_room"),
        ("Pro", 1000, "death_in_labyrinth"),
    ):
        death = Named("WoD", f"{summary}, and reach the stairs", limit, level, kind="Skill")
        yield from death.both(f"WoD-{name}", "ZAP FIRE")

    summary = "Cross lava, get past monsters, and reach the stairs"
    quest = Named("Quest", summary, 1000, "file", kind="Skill")
    yield quest.having(autopickup=True).task("Quest-Easy", 500, file="quest_easy")
    yield quest.having(autopickup=True, character=_KNIGHT).task("Quest-Medium", file="quest_medium")
    yield quest.task("Quest-Hard", file="quest_hard")


_PARTS = (_open_levels, _mazes, _puzzles, _grids, _simple_skills, _item_skills, _quests)
#: By id.
NAMED = {task.id: task for part in _PARTS for task in part()}
#: The ids of each family.
FAMILIES: dict[str, list[str]] = {}
for _task in NAMED.values():
    FAMILIES.setdefault(_task.family, []).append(_task.id)
