"""The arithmetic pass, on a small program that runs on both processors."""

import platform
import shutil
import struct
import subprocess

import pytest

from nlectl.artifacts.profiles import PROFILES
from nlectl.builder.game_compiler import GAME_FLAGS
from nlectl.builder.passes.arithmetic import define_arithmetic
from nlectl.builder.passes.ir import Module
from nlectl.builder.toolchain import Toolchain, zig_folder
from nlectl.errors import BuildError
from nlectl.progress import silently

FAULT = 0xFA017
INT_MIN, LONG_MIN = -(2**31), -(2**63)
NAN = '__builtin_nan("")'
#: The type of `a` and `b`, their values, an expression, and what gcc's code gives on x86-64.
UNDEFINED = [
    *(
        (kind, 7, 0, f"a {operator} b", FAULT)
        for kind in ("char", "int", "unsigned", "long", "unsigned long")
        for operator in "/%"
    ),
    *(("int", INT_MIN, -1, f"a {operator} b", FAULT) for operator in "/%"),
    *(("long", LONG_MIN, -1, f"a {operator} b", FAULT) for operator in "/%"),
    ("int", 0, 0, "100 / b", FAULT),
    ("int", 1, 33, "a << b", 2),
    ("int", 1, -1, "a << b", INT_MIN),
    ("int", -8, 34, "a >> b", -2),
    ("unsigned", 8, 32, "a >> b", 8),
    ("long", 1, 97, "a << b", 2**33),
    ("long", 0, 2**32 + 3, "1 << b", 8),
    ("long", -8, -63, "a >> b", -4),
    ("unsigned long", 8, 64, "a >> b", 8),
    ("float", 3e9, 0, "(int) a", INT_MIN),
    ("float", 2.0**31, 0, "(int) a", INT_MIN),
    ("float", 1e19, 0, "(long) a", LONG_MIN),
    ("float", NAN, 0, "(long) a", LONG_MIN),
    ("double", NAN, 0, "(int) a", INT_MIN),
    ("double", -1e30, 0, "(int) a", INT_MIN),
    ("double", 65539.5, 0, "(short) a", 3),
    ("double", 3e9, 0, "(signed char) a", 0),
]
DEFINED = [
    ("int", -7, 2, "a / b * 10 + a % b", -31),
    ("int", INT_MIN + 1, -1, "a / b", 2**31 - 1),
    ("unsigned", 2**31, -1, "a % b", 2**31),
    ("long", INT_MIN, -1, "a / b", 2**31),
    ("int", INT_MIN, 0, "-a", INT_MIN),
    ("int", INT_MIN, 0, "__builtin_abs(a)", INT_MIN),
    ("double", 2.0**31 - 0.5, 0, "(int) a", 2**31 - 1),
    ("float", -2.75, 0, "(long) a", -2),
]
CASES = UNDEFINED + DEFINED
# It has no libc. It writes two numbers for each case: the result, and how often UBSan was called.
RUNNER = f"""
extern long (*const cases[])(void);
static long results[100][2], count;

static void system_call(long x86_64, long arm64, long a, const void *b, long c)
{{
#ifdef __x86_64__
    __asm__ volatile("syscall" : "+a"(x86_64) : "D"(a), "S"(b), "d"(c) : "rcx", "r11", "memory");
#else
    __asm__ volatile("mov x8, %0; mov x0, %1; mov x1, %2; mov x2, %3; svc 0"
                     : : "r"(arm64), "r"(a), "r"(b), "r"(c) : "x8", "x0", "x1", "x2", "memory");
#endif
}}

void _start(void)
{{
    for (; cases[count]; count++)
        results[count][0] = cases[count]();
    system_call(1, 64, 1, results, count * sizeof *results);
    system_call(60, 93, 0, 0, 0);
}}

void division_fault(void) {{ results[count++][0] = {FAULT}; _start(); }}
#define HANDLER(check) void __ubsan_handle_##check##_minimal(void) {{ results[count][1]++; }}
HANDLER(divrem_overflow) HANDLER(shift_out_of_bounds) HANDLER(float_cast_overflow)
HANDLER(add_overflow) HANDLER(mul_overflow) HANDLER(negate_overflow) HANDLER(type_mismatch)
HANDLER(invalid_builtin)
"""


@pytest.fixture(scope="module")
def toolchain(tmp_path_factory):
    return Toolchain(tmp_path_factory.mktemp("arithmetic"), print, 1, silently)


def translate(toolchain, source, *flags):
    (toolchain.folder / "sample.c").write_text(source)
    emit = ("-S", "-emit-llvm", "-Xclang", "-disable-llvm-passes")
    toolchain.zig("clang", *flags, "-w", *GAME_FLAGS, *emit, "sample.c")
    return Module("sample", (toolchain.folder / "sample.ll").read_text())


def program(qualifier):
    functions = (
        f"static long f{i}(void) {{ {qualifier} {kind} a = {a}, b = {b}; return {expression}; }}\n"
        for i, (kind, a, b, expression, _) in enumerate(CASES)
    )
    names = "".join(f"f{i}, " for i in range(len(CASES)))
    return f"{''.join(functions)}long (*const cases[])(void) = {{{names}0}};\n"


@pytest.mark.parametrize("processor", ["x86_64", "aarch64"])
@pytest.mark.parametrize(
    ("profile", "qualifier"),  # `volatile` leaves the work to the processor, not the optimiser
    [("release", ""), ("release", "volatile"), ("debug", ""), ("ubsan", "")],
)
def test_every_processor_and_profile_gives_x86_64s_results(
    toolchain, processor, profile, qualifier
):
    emulator = [] if processor == platform.machine() else [shutil.which(f"qemu-{processor}")]
    if None in emulator:
        pytest.skip("needs qemu-user")
    flags = ("-target", f"{processor}-linux-gnu", *PROFILES[profile].flags, "-fno-stack-protector")
    module = translate(toolchain, program(qualifier), *flags, *PROFILES[profile].checks)
    (toolchain.folder / "defined.ll").write_text(define_arithmetic(module).text)
    (toolchain.folder / "runner.c").write_text(RUNNER)
    toolchain.zig("clang", *flags, "-c", "defined.ll", "runner.c")
    linker = ("ld.lld", "defined.o", "runner.o", "-o", "program")
    toolchain.run(str(zig_folder() / "zig"), *linker)

    done = subprocess.run(
        [*emulator, toolchain.folder / "program"], capture_output=True, check=True
    )
    results, reports = zip(*struct.iter_unpack("qq", done.stdout), strict=True)
    assert [(*case[:-1], result) for case, result in zip(CASES, results, strict=True)] == CASES
    if profile == "ubsan":
        assert [case for case, count in zip(UNDEFINED, reports, strict=False) if not count] == []


def test_arithmetic_with_a_safe_constant_stays(toolchain):
    source = "long f(int a, unsigned b, int *p) { return a / 7 + b % -1 + (a >> 31) + (&a - p); }"
    module = translate(toolchain, source, "-target", "x86_64-linux-gnu")
    assert define_arithmetic(module) == module


@pytest.mark.parametrize("expression", ["a / 0", "a % -1", "a << 32", "(unsigned long) x"])
def test_a_result_that_is_up_to_gcc_fails_the_build(toolchain, expression):
    source = f"long f(int a, double x) {{ return {expression}; }}"
    with pytest.raises(BuildError, match="in sample the same result on every target"):
        define_arithmetic(translate(toolchain, source, "-target", "x86_64-linux-gnu"))
