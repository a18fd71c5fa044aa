"""What tests/builder/test_arm64.py runs on an emulated library, and on this machine's."""

import bz2
import os
import signal
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from corpus import checksums, moving_frames, new_game

import nlectl


def parity(case, keys_between_moves):
    games = [new_game(case), new_game(case)]
    return checksums(moving_frames(games, case, keys_between_moves)), games[0].done


def crash(reproducer):
    """Its kind, its message and its functions. Where a recursion fills the stack is up to the
    size of its frames, so those functions begin at its outermost call.
    """
    try:
        nlectl.Game.from_reproducer(reproducer)
    except nlectl.GameCrashed as crashed:
        functions = [frame.function for frame in nlectl.symbolize(crashed.addresses)]
        if crashed.kind == "stack-overflow":
            recursive = max(functions, key=functions.count)
            functions = functions[len(functions) - 1 - functions[::-1].index(recursive) :]
        return crashed.kind, crashed.detail, functions
    return None


def crash_on_a_thread_that_blocks_signals(reproducer):
    def blocking():
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGSEGV, signal.SIGBUS])
        return crash(reproducer)[0], signal.pthread_sigmask(signal.SIG_BLOCK, [])

    return ThreadPoolExecutor(1).submit(blocking).result()


def crash_after_a_fork(reproducer):
    """The child's wait status, which is 0 if it caught the same crash as its parent."""
    expected = crash(reproducer)
    if not (child := os.fork()):
        os._exit(crash(reproducer) != expected)
    return os.waitpid(child, 0)[1]


def level(path):
    from nlectl.levels.compiler import level_files

    try:
        return level_files(path)
    except nlectl.NlectlError as error:
        return error.message


def recorded_on_threads(steps):
    """A vector environment's last observation, and the sizes of its recordings."""
    with tempfile.TemporaryDirectory() as folder:
        envs = nlectl.envs.NetHackVectorEnv(16, num_threads=2, save_ttyrec_every=1, savedir=folder)
        envs.reset(seed=1)
        for step in range(steps):
            actions = [(step + index) % 9 for index in range(16)]
            observation, *_ = envs.step(actions if step % 2 else envs.send(actions))
        envs.close()
        sizes = [len(bz2.decompress(path.read_bytes())) for path in Path(folder).glob("*.bz2")]
    return {key: array.tobytes() for key, array in observation.items()}, sorted(sizes)
