import subprocess
import sys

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
