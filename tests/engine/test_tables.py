import pickle

import numpy as np
import pytest
from nle import nethack
from nle.env import tasks

from nlectl import SettingsError, actions, glyphs, tables

EVERY_GLYPH = np.arange(nethack.MAX_GLYPH + 1)


def test_constants_are_nles():
    shared = {name: value for name, value in tables.constants().items() if hasattr(nethack, name)}
    assert len(shared) > 90
    assert shared == {name: getattr(nethack, name) for name in shared}
    with pytest.raises(AttributeError):
        _ = tables.NO_SUCH_THING
    with pytest.raises(SettingsError, match=r"(?s)'blstat'.*blstats"):
        tables.constants("blstat")


@pytest.mark.parametrize(
    "name", [name[6:] for name in dir(nethack) if name.startswith(("glyph_is_", "glyph_to_"))]
)
def test_glyph_functions_are_nles(name):
    ours, theirs = getattr(glyphs, name), getattr(nethack, f"glyph_{name}")
    np.testing.assert_array_equal(ours(EVERY_GLYPH.astype(np.int16)), theirs(EVERY_GLYPH))
    assert [ours(glyph) for glyph in range(0, 5976, 97)] == list(theirs(EVERY_GLYPH[:-1:97]))


def test_tiles_are_nles():
    np.testing.assert_array_equal(glyphs.to_tile(EVERY_GLYPH[:-1]), nethack.glyph2tile)
    assert glyphs.to_tile([-1, 0, tables.NO_GLYPH]).tolist() == [5976, 0, 5976]


def test_glyph_functions_can_go_to_another_process():
    for function in (getattr(glyphs, name) for name in glyphs.__all__):
        assert pickle.loads(pickle.dumps(function)) is function


def test_monsters_objects_and_symbols_are_nles():
    assert (len(tables.monsters()), len(tables.objects())) == (nethack.NUMMONS, nethack.NUM_OBJECTS)
    for index, ours in enumerate(tables.monsters()):
        theirs = nethack.permonst(index)
        assert (ours.name, ours.level, ours.speed, ours.armor_class, ours.flags1, ours.color) == (
            theirs.mname, theirs.mlevel, theirs.mmove, theirs.ac, theirs.mflags1, theirs.mcolor,
        )  # fmt: skip
        symbol = nethack.class_sym.from_mlet(theirs.mlet).sym
        assert tables.monster_classes()[ours.monster_class].symbol == symbol
    for index, ours in enumerate(tables.objects()):
        theirs = nethack.objclass(index)
        assert (ours.name, ours.appearance, ours.weight, ours.cost) == (
            nethack.OBJ_NAME(theirs), nethack.OBJ_DESCR(theirs), theirs.oc_weight, theirs.oc_cost,
        )  # fmt: skip
    for index, ours in enumerate(tables.map_symbols()):
        assert ours.explanation == nethack.symdef.from_idx(index).explanation


def test_attacks_damage_and_material():
    monsters = {monster.name: monster for monster in tables.monsters()}
    assert monsters["soldier ant"].attacks == (
        tables.Attack("bite", "phys", 2, 4),
        tables.Attack("stng", "drst", 3, 4),
    )
    assert monsters["floating eye"].attacks == (tables.Attack("none", "plys", 0, 70),)
    objects = {kind.name: kind for kind in tables.objects()}
    sword, mail = objects["long sword"], objects["elven mithril-coat"]
    assert (sword.damage_small, sword.damage_large, sword.material) == (8, 12, "iron")
    assert (mail.armor_bonus, mail.material) == (5, "mithril")
    assert (objects["food ration"].nutrition, objects["two-handed sword"].two_handed) == (800, True)


def test_every_glyph_has_a_name():
    names = [glyphs.name(glyph) for glyph in EVERY_GLYPH]
    assert all(names)
    assert names[tables.GLYPH_PET_OFF + 12] == "tame jackal"
    assert names[tables.GLYPH_STATUE_OFF - 1] == "unknown creature causing you dread"
    assert names[tables.GLYPH_ZAP_OFF - 1 : tables.GLYPH_ZAP_OFF + 1] == [
        "frosty explosion",
        "magic missile beam",
    ]
    assert {"ruby potion", "scroll labeled ZELGO MER", "staircase down", "gray stone"} < set(names)
    assert names[-2:] == ["statue of apprentice", "nothing"]
    with pytest.raises(IndexError):
        glyphs.name(-1)


def test_action_sets_are_nles():
    def spelled(members):
        return [(type(member).__name__, member.name, member.value) for member in members]

    for name in ("ACTIONS", "USEFUL_ACTIONS", "NON_RL_ACTIONS", "WizardCommand", "UnsafeActions"):
        assert spelled(getattr(actions, name)) == spelled(getattr(nethack, name))
    assert spelled(actions.TASK_ACTIONS) == spelled(tasks.TASK_ACTIONS)


def test_commands_come_from_the_game():
    commands = {command.name: command for command in tables.commands()}
    assert commands["pray"].key == actions.Command.PRAY
    assert commands["wizlevelport"].wizard_only
    assert commands["wizlevelport"].key == actions.WizardCommand.WIZLEVELPORT
