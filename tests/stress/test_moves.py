"""The moves of guided stress, played on the real library."""

from contextlib import suppress
from dataclasses import replace
from random import Random

import pytest

from nlectl import tables
from nlectl.engine.controls import GameControls
from nlectl.engine.game import Game
from nlectl.engine.prompt import read_prompt
from nlectl.engine.settings import Settings, check_settings
from nlectl.errors import GameCrashed, StateError
from nlectl.portable.navigation.level_names import Level
from nlectl.stress.moves import OBSERVATIONS, Player, draw_settings, vocabulary, wishes
from nlectl.stress.moves.hero import FLOOR, Hero
from nlectl.stress.moves.player import WIZARD_SCENES
from nlectl.stress.moves.scenes import dungeon, religion, residents, shops, terrain

WIZARD = Settings(character="val-hum-neu-fem", wizard=True)


class LoggedGame(GameControls):
    def __init__(self, settings=WIZARD, seed=1):
        self.game = Game.from_settings(settings, OBSERVATIONS)
        super().__init__(self.game)
        self.settings, self.observation = settings, self.game.reset(seed)
        self.keys, self.messages = bytearray(), []

    def press(self, key):
        self.game.step(key)
        self.keys.append(key)
        self.messages.append(self.observation["message"].tobytes().rstrip(b"\0"))


def hero_in(game, seed=0, levels=None):
    hero = Hero(game, levels)
    hero.begin(Random(seed))
    hero.send(b"")
    return hero


def play(player, game, seed, moves=40):
    """Returns how many keys each move pressed, and whether it left a prompt open."""
    results = []
    with suppress(StateError, GameCrashed):
        player.begin(Random(seed), True)
        for _ in range(moves):
            before = len(game.keys)
            player.move()
            results.append((len(game.keys) - before, bool(read_prompt(game.observation))))
    return results


def test_moves_depend_only_on_the_game_and_the_rng():
    game = LoggedGame()
    player, start, played = Player(game, None), game.game.snapshot(), []
    for seed in (1, 2, 1):
        game.game.restore(start)
        game.keys.clear()
        play(player, game, seed)
        played.append(bytes(game.keys))
    assert played[0] == played[2] != played[1]


@pytest.mark.parametrize("paranoia", ["none", "quit"])
def test_the_menu_of_extended_commands_does_not_lead_to_a_panic(paranoia):
    """It has no "pay", so those letters would choose "panic" and agree to it."""
    game = LoggedGame(replace(WIZARD, options=("extmenu", f"paranoid_confirmation:{paranoia}")))
    hero = hero_in(game)
    hero.send(b"#pay\r", agree=True)
    assert any(b"call panic" in message for message in game.messages)
    hero.send(b"#chat\r", direction=ord("."))
    assert hero.saw(b"Talking to yourself")


def test_moves_press_keys_and_nearly_always_end_at_the_command_prompt():
    results = []
    for seed in range(20):
        game = LoggedGame(draw_settings(Random(seed), Settings(), False, False), seed)
        results += play(Player(game, None), game, seed)
    assert len(results) > 500
    assert all(keys for keys, _ in results)
    assert sum(is_open for _, is_open in results) < len(results) / 20


def test_every_scene_can_be_played():
    game = LoggedGame()
    start, silent = game.game.snapshot(), []
    for scene in WIZARD_SCENES:
        game.keys.clear()
        for seed in range(3):
            game.game.restore(start)
            with suppress(StateError, GameCrashed):
                scene(hero_in(game, seed))
        silent += [scene.__name__] * (not game.keys)
    assert set(silent) <= {"attack"}  # which needs a monster


def test_drawn_settings_are_whole_and_accepted():
    game, rng = Game(observation_keys=["blstats"]), Random(0)
    drawn = [draw_settings(rng, Settings(), False, False) for _ in range(200)]
    for settings in drawn:
        assert settings == check_settings(**{**vars(settings), "data_files": {}})
        assert settings.character in tables.characters()
        assert len(settings.options) < 100  # nle crashes on more
        game.use_settings(settings)
        game.reset(0)
    assert {settings.wizard for settings in drawn} == {True, False}


def test_drawn_settings_keep_what_the_campaign_fixes():
    base = replace(WIZARD, options=("pettype:none",), spawn_monsters=False, strict=True)
    base = replace(base, data_files=(("level", b""),), stack_size=1 << 18, hang_budget=5)
    for seed in range(100):
        settings = draw_settings(Random(seed), base, True, True)
        assert replace(settings, options=base.options, wizkit=()) == base
        assert [o for o in settings.options if "pettype" in o] == ["pettype:none"]


def test_a_wish_for_any_object_in_the_tables_is_granted():
    game = LoggedGame()
    hero, start = hero_in(game), game.game.snapshot()
    names = (*vocabulary.objects(vocabulary.class_symbols()[2:]), *vocabulary.artifacts())
    assert len(names) > 400
    for name in (*names, *wishes.TERRAIN):
        game.game.restore(start)
        hero.wish(name)
        assert not hero.saw(b"Nothing fitting"), name


@pytest.mark.parametrize("options", [(), ("number_pad:1",), ("force_invmenu", "!verbose")])
def test_a_plan_reaches_its_prompts(options):
    game = LoggedGame(replace(WIZARD, options=options))
    hero = hero_in(game)
    apples = hero.wish("3 apples")
    assert hero.view.class_of(apples[0]) == "%"
    hero.do("drop", apples)
    assert apples not in hero.view.inventory()
    hero.do("wizmap")
    square = hero.find(FLOOR)
    hero.jump_to(square)
    assert hero.view.position() == square


@pytest.mark.parametrize(("levels", "depth"), [((), 1), ((Level(7),), 7)])
def test_teleports_go_only_to_the_given_levels(levels, depth):
    game = LoggedGame()
    for seed in range(10):
        dungeon.change_level(hero_in(game, seed, levels))
        assert game.blstats[tables.NLE_BL_DEPTH] == depth


def test_no_scene_asks_for_a_level_teleport_when_there_are_no_levels():
    game = LoggedGame()
    start = game.game.snapshot()
    for scene in WIZARD_SCENES:
        game.game.restore(start)
        game.keys.clear()
        with suppress(StateError, GameCrashed):
            scene(hero_in(game, levels=()))
        assert vocabulary.command_keys()["wizlevelport"] not in game.keys, scene.__name__


@pytest.mark.parametrize(
    ("scene", "message"),
    [
        (shops.shop, b"zorkmid"),
        (residents.rob_vault, b"Vault's guards"),
        (residents.visit_temple, b"contribution"),
        (terrain.work_drawbridge, b"drawbridge coming"),
        (religion.earn_favour, b"well-pleased"),
    ],
)
def test_a_long_scene_reaches_its_goal(scene, message):
    def reaches(seed):
        game = LoggedGame(seed=seed)
        hero = hero_in(game, seed)
        hero.do("levelchange", line="30")
        with suppress(StateError, GameCrashed):
            scene(hero)
        return any(message in shown for shown in game.messages)

    assert any(map(reaches, range(8)))
