import random
import threading

import gymnasium
import pytest
from rooms import NAVIGATION, SKILL, room

import nlectl
from nlectl.envs import StepStatus
from nlectl.levels import Event, GroupedRewardManager, SequentialRewardManager


def make(level, manager, name=SKILL, seed=1, **arguments):
    env = gymnasium.make(name, des_file=level, reward_manager=manager, penalty_step=0, **arguments)
    env.reset(seed=seed)
    return env


def play(env, keys):
    """Each step's reward, and whether the last ended the episode as a success."""
    steps = [env.step(key) for key in keys]
    assert not any(terminated for _, _, terminated, _, _ in steps[:-1])
    succeeded = steps[-1][4]["end_status"] == StepStatus.TASK_SUCCESSFUL
    assert succeeded == steps[-1][2]
    return [step[1] for step in steps], succeeded


def managing(method, *args, kind=nlectl.RewardManager, **options):
    manager = kind()
    getattr(manager, f"add_{method}_event")(*args, **options)
    return manager


def furnished():
    """@ sink fountain stairs, and an altar below the start."""
    level = room()
    level.add_sink((1, 0))
    level.add_fountain((2, 0))
    level.add_stair_down((3, 0))
    level.add_altar((0, 1), "neutral", "altar")
    return level


def test_stairs_are_no_success_until_the_required_events_have_happened():
    env = make(furnished(), managing("location", "altar"))
    assert play(env, "lll") == ([0, 0, 0], False)
    assert play(env, "hhb") == ([0, 0, 1], True)


def test_stairs_end_an_episode_with_only_optional_events():
    env = make(furnished(), managing("location", "sink", reward=-1, terminal_required=False))
    assert play(env, "lll") == ([-1, 0, 0], True)


def test_a_repeatable_event_pays_each_time_and_opens_the_stairs():
    env = make(furnished(), managing("location", "sink", 0.5, True))
    assert play(env, "jlllk") == ([0] * 5, False)
    assert play(env, "hhlhll") == ([0, 0.5, 0, 0.5, 0, 0], True)


def test_a_sufficient_event_needs_no_other():
    manager = managing("location", "altar")
    manager.add_location_event("fountain", 3, terminal_required=False, terminal_sufficient=True)
    assert play(make(furnished(), manager), "ll") == ([0, 3], True)


def test_a_location_out_of_sight_pays_when_the_hero_is_there():
    level = room(9, 1, lit=False)
    level.add_sink((5, 0))
    env = make(level, managing("location", "sink"))
    assert not env.unwrapped.screen_contains("sink")
    assert play(env, "lllll") == ([0, 0, 0, 0, 1], True)


def test_a_location_pays_with_another_like_it_in_sight_and_under_an_object():
    level = furnished()
    level.add_sink((4, 4))
    level.add_object("apple", "%", (1, 0))
    assert play(make(level, managing("location", "Sink")), "l") == ([1], True)


@pytest.mark.parametrize("name", [NAVIGATION, SKILL])
@pytest.mark.parametrize(
    ("line", "location"),
    [
        ("OBJECT:('%',\"apple\"),(2,0)", "an apple"),
        ("OBJECT:('!',\"levitation\"),(2,0)", "potion of levitation"),
        ('OBJECT:(\'%\',"corpse"),(2,0),montype:"newt"', "newt corpse"),
        ("GOLD:5,(2,0)", "gold"),
        ('TRAP:"board",(2,0)', "squeaky board"),
        ("ALTAR:(2,0),chaos,altar", "chaotic altar"),
        ("TERRAIN:(2,0),'I'", "ice"),
        ("STAIR:(2,0),down", "staircase down"),
    ],
)
def test_kinds_of_location_with_and_without_autopickup(name, line, location):
    level = room()
    level.add_line(line)
    assert play(make(level, managing("location", location), name), "ll") == ([0, 1], True)


def test_what_was_picked_up_is_no_longer_there():
    level = room()
    level.add_object("apple", "%", (1, 0))
    env = make(level, managing("location", "apple", repeatable=True), NAVIGATION)
    assert play(env, "lkhl") == ([1, 0, 0, 0], False)


def test_a_location_that_cannot_exist_is_warned_of():
    with pytest.warns(UserWarning, match="no terrain, trap or object is called 'fountian'"):
        manager = managing("location", "fountian")
    assert play(make(furnished(), manager), "ll") == ([0, 0], False)


@pytest.mark.parametrize("size", [(4, 3), (5, 4), (30, 9), (76, 21)])
def test_coordinates_are_the_levels_own(size):
    env = make(room(*size), managing("coordinate", [2, 1]))
    assert play(env, "ln") == ([0, 1], True)


@pytest.mark.parametrize("geometry", ["left,top", "right,bottom", "(5,3)", "random"])
def test_coordinates_follow_the_map_wherever_it_lies(geometry):
    des = room().get_des().replace("center,center", geometry)
    for seed in range(3):
        assert play(make(des, managing("coordinate", (1, 1)), seed=seed), "n") == ([1], True)


def test_coordinates_count_on_the_first_level_only():
    level = room(flags=())
    level.add_trap("hole", (1, 0))
    env = make(level, None)
    assert env.step("l")[4]["depth"] > 1
    assert env.unwrapped.position is None


@pytest.mark.parametrize(
    ("action", "keys", "pays"),
    [
        ("pray", ["j", "pray", "y"], True),
        ("pray", ["j", "pray", "n"], False),
        ("pray", ["l", "pray", "y"], False),
        ("pray", ["j", "pray", "esc", "l", "y"], False),
        ("SIT", ["j", "sit"], True),
        ("kick", ["j", "kick", "l"], True),
        ("kick", ["j", "kick", "esc"], False),
        ("search", ["j", "kick", "search"], False),  # an answer, and no command
    ],
)
def test_positional_events(action, keys, pays):
    rewards, succeeded = play(make(furnished(), managing("positional", "altar", action)), keys)
    assert (sum(rewards), succeeded) == (pays, pays)


def test_a_question_that_the_environment_declines_pays_nothing():
    manager = managing("positional", "sink", "quaff")
    assert play(make(furnished(), manager, allow_all_yn_questions=False), "lq") == ([0, 0], False)
    assert play(make(furnished(), manager), "lqy") == ([0, 0, 1], True)


@pytest.mark.parametrize("monster", ["lichen", "kobold zombie"])
def test_kills(monster):
    level = room(2, 1)
    level.add_monster(monster, place=(1, 0), args=["hostile"])
    env = make(level, managing("kill", monster))
    while not (step := env.step("l"))[2]:
        assert step[1] == 0
    assert (step[1], step[4]["end_status"]) == (1, StepStatus.TASK_SUCCESSFUL)


@pytest.mark.parametrize("text", ["an apple", "burned into the floor", "word word. Dig here"])
def test_message_events_see_every_page_of_a_step(text):
    level = room()
    level.add_object("apple", "%", (1, 0))
    level.add_line(f'ENGRAVING:(1,0),burn,"{"word " * 12}word. Dig here."')  # it wraps
    observation, reward, *_ = make(level, managing("message", text), NAVIGATION).step("l")
    assert not observation["message"].any()
    assert reward == 1


def top_lines(played):
    """The start of each new top line that a person pressing the same keys would have seen."""
    game = nlectl.Game.from_settings(played.settings, ["tty_chars"])
    lines = [nlectl.text(game.reset(played.history.seeds)["tty_chars"][0])]
    for key in played.history.keys:
        line = nlectl.text(game.step(key)["tty_chars"][0])
        is_same_question = "[yn" in line and line == lines[-1]
        lines += [line] * (not is_same_question)
    messages = [line for line in lines if not line.startswith(" ")]  # a menu is indented
    return [line.partition("--More--")[0][:50].strip() for line in messages]


def test_the_pages_are_those_that_the_terminal_shows():
    level = room(7, 7)
    for _ in range(8):
        level.add_monster()
        level.add_object()
        level.add_trap("random")
    env = make(level, None, actions=list(b"hjklyubn,esq\xf0"))
    rng, checked = random.Random(0), 0
    for seed in range(100):
        said = env.reset(seed=seed)[1]["messages"]
        for _ in range(15):
            *_, ended, _, info = env.step(rng.randrange(env.action_space.n))
            said += info["messages"]
            if ended:
                break
        if not ended:
            said = [page for page in said if not page.startswith("A menu was closed")]
            assert [page[:50].strip() for page in said] == top_lines(env.unwrapped.game)
            checked += len(said)
    assert checked > 500


def test_the_step_of_a_death_pays_its_events_and_is_no_success():
    level = room()
    level.add_terrain((1, 0), "L")
    manager = managing("message", ["You burn to a crisp"], reward=-5)
    _, reward, _, _, info = make(level, manager).step("l")
    assert (reward, info["end_status"]) == (-5, StepStatus.DEATH)


def test_no_byte_in_a_message_can_raise():
    manager = managing("message", ['You read: "\ufffd'])
    env = make(room(), manager, allow_all_modes=True, actions=range(256))
    assert play(env, b"lE- " + b"\x9c" * 3 + b"\r:") == ([0] * 8 + [1], True)


def test_random_actions_in_every_mode():
    def uses_helpers(env, *_):
        return env.screen_contains("unicorn") + bool(env.key_in_inventory("harp"))

    manager = managing("eat", "apple")
    manager.add_custom_reward_fn(uses_helpers)
    env, rng, high_bytes = make(room(), manager, allow_all_modes=True), random.Random(0), 0
    for _ in range(3000):
        observation, _, terminated, truncated, _ = env.step(rng.randrange(env.action_space.n))
        high_bytes += observation["message"].max() > 0x7F
        if terminated or truncated:
            env.reset()
    assert high_bytes > 0


def test_custom_functions_alone_neither_end_an_episode_nor_run_in_a_reset():
    calls = []

    def eastwards(env, before, action, after):
        calls.append(action)
        assert after[env._blstats_index] is after["blstats"]  # as MiniHack's functions ask
        assert after[env._observation_keys.index("screen_descriptions")].any()
        return after["blstats"][0] - before["blstats"][0]

    manager = nlectl.RewardManager()
    manager.add_custom_reward_fn(eastwards)
    env = make(furnished(), manager, NAVIGATION)
    assert calls == []
    assert play(env, ["east", "h", 1, "l", "l"]) == ([1, -1, 1, 1, 1], True)
    assert calls == [1, 3, 1, 1, 1]


def test_reward_keys_choose_what_a_function_sees():
    manager = nlectl.RewardManager()
    manager.add_custom_reward_fn(lambda env, before, action, after: len(before) + len(after))
    assert play(make(room(), manager, reward_keys=["blstats"]), "l") == ([2], False)


class Hurt(Event):
    def check(self, env, previous_observation, action, observation):
        is_hurt = observation["blstats"][10] < previous_observation["blstats"][10]
        return self._set_achieved() if is_hurt else 0


def test_an_event_of_ones_own_added_while_playing():
    level = room()
    level.add_trap("falling rock", (2, 0))
    env = make(level, nlectl.RewardManager())
    assert play(env, "l") == ([0], False)
    env.unwrapped.reward_manager.add_event(Hurt(reward=2))
    assert play(env, "l") == ([2], True)


def test_a_sequence_counts_in_order_and_starts_over():
    manager = managing("location", "fountain", 1, kind=SequentialRewardManager)
    manager.add_location_event("sink", 2, repeatable=True)
    env = make(furnished(), manager)
    for _ in range(2):
        assert play(env, "lllhh") == ([0, 1, 0, 0, 2], True)
        env.reset()


def test_groups_nest_and_every_manager_sees_every_step():
    sequence = managing("location", "sink", 1, kind=SequentialRewardManager)
    inner, outer = GroupedRewardManager(), GroupedRewardManager()
    inner.add_reward_manager(managing("location", "altar", 8), True, False)
    inner.add_reward_manager(sequence, True, False)
    outer.add_reward_manager(inner, True, False)
    outer.add_reward_manager(managing("location", "fountain", 2), False, False)
    outer.add_reward_manager(managing("coordinate", (4, 0), 4), False, True)
    env = make(furnished(), outer)
    assert play(env, "lllhhb") == ([1, 2, 0, 0, 0, 8], True)
    env.reset()
    assert play(env, "llll") == ([1, 2, 0, 4], True)


def test_a_manager_can_be_set_and_taken_away():
    env = make(furnished(), None, reward_win=9)
    env.unwrapped.reward_manager = managing("location", "altar")
    assert play(env, "lllh") == ([0] * 4, False)
    env.unwrapped.reward_manager = None
    assert play(env, "l") == ([9], True)


def test_mistakes():
    locked = nlectl.RewardManager()
    locked.lock = threading.Lock()
    for call, complaint in [
        (lambda: managing("positional", "altar", "worship"), "unknown action"),
        (lambda: managing("coordinate", (1.5, 2)), "a pair"),
        (lambda: managing("message", [b"bytes"]), "some text"),
        (lambda: managing("kill", "newt", reward="a lot"), "finite number"),
        (lambda: make(room(), print), "not one of nlectl's reward managers"),
        (lambda: make(room(), locked), "cannot be copied"),
    ]:
        with pytest.raises(nlectl.NlectlError, match=complaint):
            call()
