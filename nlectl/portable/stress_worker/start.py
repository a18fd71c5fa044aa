"""Run as a script: start.py MODULE:ENGINE_CLASS JOURNAL_DESCRIPTOR"""

import os
import resource
import signal
import sys
import types
from pathlib import Path

if __name__ == "__main__":
    here = Path(__file__).resolve().parent
    sys.path[:] = [entry for entry in sys.path if Path(entry).resolve() != here]
    # Only the parent should get Ctrl-C. With setsid, Linux would schedule us regardless of `nice`.
    os.setpgid(0, 0)
    signal.signal(signal.SIGTSTP, signal.SIG_IGN)  # old versions of nle suspend themselves on ^Z
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))

    # Make nlectl importable without running its __init__.py, which needs a newer Python.
    package = sys.modules["nlectl"] = types.ModuleType("nlectl")
    package.__path__ = [str(here.parents[1])]

    from nlectl.portable.stress_worker.serve import serve

    serve(sys.argv[1], int(sys.argv[2]))
