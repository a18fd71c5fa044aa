"""The first two bug reports, as their authors wrote them. test_run.py runs this file."""

import random
from dataclasses import replace
from types import SimpleNamespace

import gymnasium
import minihack
import numpy as np
import pytest
from nle import nethack

from nlectl.compat import session
from nlectl.loader import library


def test_the_first_reports_loop_reaches_level_10(monkeypatch):
    rng = random.Random(1)
    monkeypatch.setattr(session, "draw_seed", lambda: rng.getrandbits(63))
    env = gymnasium.make("NetHackChallenge-v0", wizard=True)
    index_of = {chr(key): index for index, key in enumerate(nethack.ACTIONS)}
    assert (index_of["w"], index_of["#"], index_of["\r"], index_of["1"]) == (102, 20, 19, 111)
    for _ in range(300):
        env.reset()
        for key in "#wizlevelport\r10\r":
            observation, *_ = env.step(index_of[key])
        while observation["misc"][2]:
            observation, *_ = env.step(index_of["\r"])
        assert observation["blstats"][nethack.NLE_BL_DEPTH] == 10


def play_with_message_events(episodes):
    """Returns how many steps showed a typed Meta key in their message."""
    level = minihack.LevelGenerator(w=7, h=7)
    level.add_object("apple", "%")
    rewards = minihack.RewardManager()
    rewards.add_message_event(["This is never said."])
    rewards.add_kill_event("minotaur")
    env = gymnasium.make(
        "MiniHack-Skill-Custom-v0",
        des_file=level.get_des(),
        reward_manager=rewards,
        allow_all_modes=True,
        observation_keys=("message", "inv_strs", "screen_descriptions", "tty_chars"),
    )
    env.action_space.seed(0)
    echoes = 0
    for seed in range(episodes):
        env.unwrapped.seed(seed, seed)
        env.reset()
        done = False
        while not done:
            observation, _, done, _, _ = env.step(env.action_space.sample())
            echoes += bool(observation["tty_chars"][0].max() > 0x7F)
            env.unwrapped.key_in_inventory("no such thing")
    return echoes


def test_the_second_reports_error_is_gone(monkeypatch):
    assert play_with_message_events(20) > 10
    ffi, c = library().ffi, library().c
    unmended = SimpleNamespace(**{name: getattr(c, name) for name in dir(c)})
    unmended.nlectl_serve_stand_in = lambda game: ffi.new("char[]", 1)
    monkeypatch.setattr(session, "library", lambda: replace(library(), c=unmended))
    with pytest.raises(UnicodeDecodeError):
        play_with_message_events(20)


def test_each_text_shows_a_question_mark():
    keys = ("message", "inv_strs", "screen_descriptions")
    options = [*nethack.NETHACKOPTIONS, "pettype:cat", "catname:Zoë"]
    game = nethack.Nethack(keys, ttyrec=None, options=options)
    game.set_initial_seeds(5, 5)
    message, inventory, descriptions = game.reset()
    for key in b"Cia\x9cx":
        game.step(key)
    assert b"? ?x" in message.tobytes()
    for key in b"\r\x12":
        game.step(key)
    assert b"named ?x" in inventory.tobytes()
    assert b"called Zo??" in descriptions.tobytes()
    assert max(map(np.max, (message, inventory, descriptions))) < 0x80
