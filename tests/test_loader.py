import gc
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

from nlectl.loader import library

COLLECTS_DURING_A_LOOKUP = """
import gc, itertools
from nlectl.loader import library

ffi, sizes = library().ffi, itertools.count(1)
gc.callbacks.append(lambda phase, _: phase == "start" and ffi.new(f"nlectl_fact[{next(sizes)}]"))
gc.set_threshold(20)
for size in range(1, 20):
    ffi.new(f"nlectl_span[{size}]")
    garbage = [[] for _ in range(50)]
assert gc.isenabled() and next(sizes) > 1
gc.callbacks.clear()
"""


def test_a_finaliser_may_use_the_library_whenever_it_runs():
    subprocess.run([sys.executable, "-c", COLLECTS_DURING_A_LOOKUP], check=True, timeout=300)


def test_the_collector_stays_off_for_a_thread_that_had_to_wait():
    lock = vars(library().ffi)["_lock"]

    def collects_inside():
        with lock:
            time.sleep(0.02)
            return gc.isenabled()

    with ThreadPoolExecutor(4) as pool:
        runs = [pool.submit(collects_inside) for _ in range(4)]
    assert [run.result() for run in runs] == [False] * 4
    assert gc.isenabled()
