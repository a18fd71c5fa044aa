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
    os.setpgid(0, 0)  # Ctrl-C is the parent's. A session of its own would escape `nice`.
    signal.signal(signal.SIGTSTP, signal.SIG_IGN)  # old versions of nle obey the key ^Z
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))

    # The package's folder without its __init__.py, which needs a newer Python.
    package = sys.modules["nlectl"] = types.ModuleType("nlectl")
    package.__path__ = [str(here.parents[1])]

    from nlectl.portable.stress_worker.serve import serve

    serve(sys.argv[1], int(sys.argv[2]))
