"""The eat, wield, wear and kill events, which are paid from what the game reports."""

import copy
import pickle
import random

import gymnasium
import pytest
from corpus import DATA
from rooms import SKILL, room

import nlectl
from nlectl.levels import HeroEvent, MessageEvent


def corpse(monster):
    return f'OBJECT:(\'%\',"corpse"),(0,0),montype:"{monster}",uncursed'


def paying(kind, *names):
    """The nth name pays 2 ** n, every time."""
    manager = nlectl.RewardManager()
    for power, name in enumerate(names):
        getattr(manager, f"add_{kind}_event")(name, reward=2**power, repeatable=True)
    return manager


def make(lines=(), manager=None, size=(5, 5), **arguments):
    level = room(*size)
    for line in lines:
        level.add_line(line)
    arguments = {"penalty_step": 0, "actions": range(256), **arguments}
    env = gymnasium.make(SKILL, des_file=level, reward_manager=manager, **arguments)
    env.reset(seed=1)
    return env


def carrying(items, manager=None, lines=(), **arguments):
    return make(lines, manager, wizard=True, wizkit=items, **arguments)


def play(env, keys):
    return [env.step(key)[1] for key in keys]


def use(env, command, item, then=""):
    return sum(play(env, [command, env.unwrapped.key_in_inventory(item), *then]))


def said(env):
    return " ".join(env.unwrapped.messages)


def reported(env):
    return [(event.kind, event.names[0]) for event in env.unwrapped.game_events]


def fight(env):
    """The rewards up to the first kill."""
    rewards = []
    while "You kill" not in said(env) and "You destroy" not in said(env):
        rewards += play(env, "Fl")
    return rewards


def test_a_rotten_corpse_is_no_apple_and_pays_once_it_is_finished():
    env = make([corpse("jackal")], paying("eat", "apple", "jackal corpse"))
    rotten = resumed = 0
    for seed in range(200):
        env.reset(seed=seed)
        rewards = play(env, "ey")
        rotten += "Rotten" in said(env)
        if "jackal corpse" in env.unwrapped.underfoot and not any(rewards):  # the hero fainted
            resumed += 1
            rewards += play(env, "ey")
        assert [reward for reward in rewards if reward] == [2]
    assert rotten > 10
    assert resumed > 0


def test_an_interrupted_meal_pays_when_it_is_resumed_in_any_copy():
    lines = [corpse("rothe"), 'MONSTER:"newt",(4,0),hostile']
    env = make(lines, paying("eat", "rothe corpse"), size=(5, 1))
    for seed in range(50):
        env.reset(seed=seed)
        rewards = play(env, "ey")
        if "You stop eating" in said(env):
            break
    assert "You stop eating" in said(env)
    assert not any(rewards + fight(env))
    for twin in (copy.deepcopy(env), pickle.loads(pickle.dumps(env)), env):
        assert play(twin, "ey") == [0, 1]
        assert play(twin, "s") == [0]


@pytest.mark.parametrize(
    ("item", "names", "others"),
    [
        ("apple", ["apple", "An Apple", "apples", "uncursed apple"], ["pear", "cursed apple"]),
        ("pear", ["pear"], ["apple"]),
        ("tripe ration", ["tripe ration", "tripe", "ration"], ["food ration"]),
        ("food ration", ["food", "gunyoki"], ["corpse"]),
        ("slime mold", ["slime mold"], ["green slime"]),
        ("newt corpse", ["newt corpse", "newt", "corpse"], ["tin of newt meat", "newt egg"]),
        ("hill orc corpse", ["hill orc"], ["orc corpse"]),
    ],
)
def test_the_names_of_food(item, names, others):
    env = carrying([f"uncursed {item}"], paying("eat", *names, *others))
    assert use(env, "e", item) == 2 ** len(names) - 1


@pytest.mark.parametrize("content", ["newt meat", "spinach"])
@pytest.mark.parametrize(("answer", "reward"), [("y", 7), ("n", 0)])
def test_a_tin_pays_if_it_is_eaten(content, answer, reward):
    manager = paying("eat", "tin", f"tin of {content}", content.split()[0], "newt corpse")
    env = carrying([f"blessed tin of {content}"], manager)
    assert use(env, "e", "tin") == 0
    assert "Eat it?" in said(env)
    for twin in (copy.deepcopy(env), pickle.loads(pickle.dumps(env)), env):
        assert play(twin, answer) == [reward]


def test_a_tainted_corpse_is_eaten():
    env = make([corpse("jackal")], paying("eat", "jackal"))
    assert play(env, "200sey")[-1] == 1
    assert "tainted" in said(env)


def test_a_meal_that_kills_is_eaten():
    env = make([corpse("cockatrice")], paying("eat", "cockatrice corpse"))
    assert play(env, "ey") == [0, 1]
    assert "cockatrice" in env.unwrapped.game.death


def test_a_tin_that_kills_is_eaten():
    env = carrying(["blessed tin of cockatrice meat"], paying("eat", "cockatrice"))
    assert use(env, "e", "tin", "y") == 0
    assert "Die?" in said(env)  # wizard mode asks
    assert play(env, "y") == [1]


def test_food_that_chokes_is_eaten():
    env = make(['OBJECT:"lembas wafer",(0,0),uncursed,quantity:3'], paying("eat", "lembas"))
    rewards = []
    for _ in range(3):
        rewards.append(sum(play(env, "ey")))
        if env.unwrapped.at_prompt and not env.unwrapped.game.done:
            rewards[-1] += sum(play(env, "y"))
        if env.unwrapped.game.done:
            break
    assert "choked" in env.unwrapped.game.death
    assert set(rewards) == {1}


def test_what_is_not_food_can_be_eaten():
    env = carrying(["uncursed dagger"], paying("eat", "dagger"), allow_all_modes=True)
    play(env, "\x1b#polyself\rxorn\r\x1b\x1b")
    assert use(env, "e", "dagger", "  ") == 1


def test_boots_pay_by_either_name():
    manager = paying("wear", "high boots", "jackboots", "a pair of boots", "low boots")
    env = make(['OBJECT:"high boots",(0,0)'], manager)
    for seed in range(20):
        env.reset(seed=seed)
        assert play(env, ",") == [0]
        assert use(env, "W", "jackboots") == 7


@pytest.mark.parametrize(
    ("item", "shown", "keys"),
    [
        ("plate mail", "plate mail", "W"),
        ("Hawaiian shirt", "shirt", "W"),
        ("robe", "robe", "W"),
        ("dwarvish iron helm", "hard hat", "W"),
        ("gauntlets of power", "gloves", "W"),
        ("large shield", "shield", "W"),
        ("ring of warning", " ring", "Pl"),
        ("amulet of change", "amulet", "P"),
        ("blindfold", "blindfold", "P"),
        ("blindfold", "blindfold", "a"),
    ],
)
def test_everything_that_is_worn(item, shown, keys):
    role = "cav" if shown == "gloves" else "hea"  # a healer wears gloves alone
    env = carrying([f"uncursed {item}"], paying("wear", item, "fedora"), character=role)
    assert use(env, keys[0], shown, keys[1:]) == 1


def test_an_appearance_is_that_of_the_game_being_played():
    env = make(['OBJECT:"cloak of protection",(0,0)'], paying("wear", "opera cloak"))
    rewards = set()
    for seed in range(20):
        env.reset(seed=seed)
        play(env, ",")
        is_opera_cloak = bool(env.unwrapped.key_in_inventory("opera cloak"))
        assert sum(play(env, "Wf")) == is_opera_cloak
        rewards.add(is_opera_cloak)
    assert rewards == {False, True}


def test_looking_at_ones_equipment_or_taking_it_off_pays_nothing():
    manager = paying("wear", "leather armor")
    manager.add_wield_event("club", 2, True)
    manager.add_amulet_event(4, True)
    env = carrying(["uncursed amulet of ESP"], manager)
    assert reported(env) == []
    assert use(env, "P", "amulet") == 4
    assert not any(play(env, ')["Twa'))
    assert use(env, "W", "leather armor") == 1


def test_a_ring_that_is_charged_on_the_finger_is_not_put_on_again():
    items = ["uncursed +0 ring of protection", "uncursed scroll of charging"]
    env = carrying(items, paying("wear", "ring"))
    assert use(env, "P", " ring", "l") == 1
    assert use(env, "r", "scroll", env.unwrapped.key_in_inventory(" ring")) == 0
    assert "spins" in said(env)


@pytest.mark.parametrize(
    ("item", "shown", "names", "others"),
    [
        ("elven dagger", "dagger", ["elven dagger", "runed dagger", "dagger"], ["orcish dagger"]),
        ("3 cursed +2 knives", "knives", ["3 knives", "knife", "cursed +2 knife"], ["+1 knife"]),
        ("broadsword", "sword", ["sword", "ninja-to"], ["long sword"]),
        ("spear named apple", "spear", ["named apple", "spear named apple"], ["apple", "pear"]),
        ("bullwhip", "whip", ["whip"], ["club"]),
        ("Sting", "dagger", ["Sting", "elven dagger"], ["Excalibur"]),
    ],
)
def test_the_names_of_weapons(item, shown, names, others):
    env = carrying([item], paying("wield", *names, *others))
    assert use(env, "w", shown) == 2 ** len(names) - 1


def test_swapping_weapons_and_applying_a_tool_wield_them():
    env = carrying(["uncursed pick-axe"], paying("wield", "sling", "club", "pick-axe"))
    assert play(env, "xx") == [1, 2]
    assert use(env, "a", "pick-axe", "\x1b") == 4


def test_a_weapon_that_returns_is_not_wielded_again():
    env = carrying(["uncursed aklys"], paying("wield", "aklys"))
    assert use(env, "w", "thonged club") == 1
    assert use(env, "t", "thonged club", "l") == 0
    assert "returns to your hand" in said(env)


@pytest.mark.parametrize(
    ("item", "command", "shown"),
    [("blindfold", "P", "blindfold"), ("potion of hallucination", "q", "potion")],
)
def test_what_the_hero_cannot_make_out_still_pays(item, command, shown):
    manager = paying("kill", "lichen", "newt")
    manager.add_eat_event("apple", 4, True)
    lines = ['MONSTER:"lichen",(1,0),hostile']
    env = carrying([f"uncursed {item}", "uncursed apple"], manager, lines, size=(2, 1))
    assert use(env, command, shown) == 0
    assert sum(fight(env)) == 1
    assert "lichen" not in said(env)
    assert use(env, "e", "apple") == 4


def test_a_kobold_zombie_is_no_kobold():
    manager = paying("kill", "kobold zombie", "zombie", "named Ed", "kobold", "named Al")
    env = make(['MONSTER:"kobold zombie",(1,0),hostile,"Ed"'], manager, size=(2, 1))
    assert sum(fight(env)) == 7


def test_a_shapeshifter_has_both_names():
    lines = ['MONSTER:"chameleon",(1,0),hostile,asleep,m_monster "lichen"']
    env = make(lines, paying("kill", "chameleon", "lichen"), size=(2, 1), character="val")
    assert sum(fight(env)) == 3
    assert "You kill the lichen" in said(env)


def test_a_pets_kill_is_not_the_heros():
    lines = ['MONSTER:"lichen",(2,2),hostile']
    env = make(lines, paying("kill", "lichen"), size=(3, 3), pet=True)
    for _ in range(100):
        assert play(env, "s") == [0]
        if "lichen is killed" in said(env):
            return
    pytest.fail("the pet killed nothing")


def test_several_kills_in_one_step_and_a_life_that_is_saved():
    lines = [
        'MONSTER:"newt",(1,0),asleep',
        'MONSTER:"jackal",(2,0),asleep',
        'MONSTER:"vampire bat",(3,0),asleep',
    ]
    manager = paying("kill", "newt", "jackal", "vampire bat")
    env = carrying(["wand of death"], manager, lines, size=(20, 1))
    assert use(env, "z", "wand", "l") == 7
    assert reported(env) == [("kill", "newt"), ("kill", "jackal"), ("kill", "vampire bat")]

    lines = ['MONSTER:"hobbit",(1,0),hostile { OBJECT:"amulet of life saving" }']
    env = make(lines, paying("kill", "hobbit"), size=(2, 1), character="val")
    assert sum(play(env, "ss") + fight(env)) == 0
    assert "medallion" in said(env)
    play(env, "s")
    assert sum(fight(env)) == 1


def replays_after_a_meal(env, *_):
    """The first call of a helper plays the game again, to get the observation that it needs."""
    return bool(env.game_events) and env.screen_contains("unicorn")


def test_a_replay_or_a_restore_pays_nothing_twice():
    manager = nlectl.RewardManager()
    manager.add_custom_reward_fn(replays_after_a_meal)
    manager.add_eat_event("apple", repeatable=True)
    env = carrying(["2 uncursed apples"], manager, reward_keys=["blstats"])
    before = env.unwrapped.snapshot()
    assert use(env, "e", "apple") == 1
    after = env.unwrapped.snapshot()
    for snapshot in (before, after, pickle.loads(pickle.dumps(after))):
        env.unwrapped.restore(snapshot)
        assert reported(env) == []
        assert play(env, "s") == [0]
        assert use(env, "e", "apple") == 1


def test_each_game_of_a_vector_has_its_own_events():
    level = room()
    level.add_object("apple", "%", (0, 0), "uncursed")
    arguments = {"des_file": level, "reward_manager": paying("eat", "apple"), "penalty_step": 0}
    envs = gymnasium.make_vec(SKILL, 3, num_threads=2, **arguments)
    envs.reset(seed=1)
    envs.step(["eat"] * 3)
    assert envs.step(["y", "n", "y"])[1].tolist() == [1, 0, 1]
    envs.reset()
    assert [member.game_events for member in envs.members] == [()] * 3


def test_reporting_changes_no_game():
    lines = [f"OBJECT:'{symbol}',(0,0)" for symbol in '%%%[[))="'] + ["MONSTER:':',random"] * 2
    env, rng, kinds = (
        make(lines, autopickup=True, observation_keys=["glyphs", "blstats"]),
        random.Random(0),
        set(),
    )
    for seed in range(30):
        env.reset(seed=seed)
        for _ in range(40):
            keys = rng.choice([rng.choice("ewWP") + rng.choice("fghijklmn"), *"hjkl"])
            for key in keys:
                if not env.unwrapped.game.done:
                    env.step(key)
                    kinds |= {kind for kind, _ in reported(env)}
        played = env.unwrapped.game
        plain = nlectl.Game.from_settings(played.settings, ["glyphs", "blstats"])
        plain.reset(played.history.seeds)
        for key in played.history.keys:
            plain.step(key)
        assert plain.done == played.done
        if not played.done:
            for key in ("glyphs", "blstats"):
                assert (plain.observation[key] == played.observation[key]).all()
    assert kinds == {"eat", "wield", "wear", "kill"}


@pytest.mark.parametrize(
    ("kind", "name"),
    [
        ("eat", "aple"),
        ("eat", "the"),
        ("wear", "dagger"),
        ("wield", "(["),
        ("kill", "apple"),
        ("kill", "cursed newt"),
    ],
)
def test_a_name_that_cannot_match_is_warned_of(kind, name):
    with pytest.warns(UserWarning, match=f"nothing that the hero can {kind} is called") as caught:
        manager = paying(kind, name)
    assert caught[0].filename == __file__
    assert use(carrying(["uncursed apple"], manager), "e", "apple") == 0


@pytest.mark.parametrize(("kind", "name"), [("drink", "water"), ("eat", " "), ("eat", None)])
def test_mistakes(kind, name):
    with pytest.raises(nlectl.SettingsError):
        HeroEvent(kind=kind, name=name)


def test_a_manager_that_the_first_release_stored_plays_on():
    """It was given "apple" to eat for 2, and an event of each other kind."""
    manager = pickle.loads((DATA / "formats/reward-manager-1.pickle").read_bytes())
    assert [type(event) for event in manager.events] == [MessageEvent] * 5
    assert use(carrying(["uncursed apple"], manager), "e", "apple") == 2
