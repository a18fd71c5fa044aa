"""Makes the compiler's edge counters into flags.

A counter has eight bits, so after 256 rounds of a loop it says that the loop never ran. The
compiler's own flags add a branch to every block, whose code it then moves away from that block.
"""

import re

from nlectl.builder.passes.ir import Module
from nlectl.errors import BuildError

#: The compiler instruments each edge of the optimised code, and lists the edges' addresses.
COMPILER_FLAGS = ("-fsanitize-coverage=edge,inline-8bit-counters,pc-table,no-prune",)

_COUNT = re.compile(r"^(  store i8 )%[\w.]+(, ptr [^%\n]*@__sancov_gen_)", re.MULTILINE)


def counters_to_flags(module: Module) -> Module:
    text, count = _COUNT.subn(r"\g<1>1\2", module.text)
    if "@__sancov_gen_" in text and not count:
        raise BuildError(f"cannot find where {module.name} counts its edges")
    return Module(module.name, text)
