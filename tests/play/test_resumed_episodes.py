"""Resuming an episode that a program played in an environment."""

import gymnasium
from running import run

import nlectl
from nlectl.play.playable import PlayableTask


def saved_episode(path, **arguments):
    env = gymnasium.make("nlectl/NetHackScore-v0", **arguments)
    env.reset(seed=1)
    for action in (1, 2, 3, 4):
        env.step(action)
    nlectl.save_reproducer(env.unwrapped.reproducer(), path)
    return env.unwrapped


def test_a_tasks_episode_resumes_with_its_start_and_options(tmp_path):
    path = tmp_path / "episode.json"
    task = saved_episode(path, starts=nlectl.Start(7, "val"), options=["pettype:none"])
    resumed = PlayableTask(nlectl.load_reproducer(path))
    resumed.begin()
    assert resumed.document() == task.reproducer()


def test_an_episode_that_its_task_cannot_play_again_is_refused(tmp_path):
    path = tmp_path / "episode.json"
    snapshot = saved_episode(path).snapshot()
    for arguments, cause in [({"starts": snapshot}, "snapshot"), ({"actions": "hjkl:"}, "lacks")]:
        saved_episode(path, **arguments)
        assert cause in run("play", "--resume", "--random", "--save", path, expect=1).stderr
