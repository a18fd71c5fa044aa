"""Calls whose two sides disagree, on a small program for every target."""

import platform
import subprocess

import pytest
from emulation import ARM, MAC, needs_qemu, new_compiler, write_launcher

from nlectl.artifacts.targets import TARGETS
from nlectl.builder.game_data import PROGRAM_FLAGS
from nlectl.builder.passes.calls import check_calls, define_calls
from nlectl.builder.passes.ir import Module
from nlectl.errors import BuildError

DEFINED = """
long nth_long(int n, ...)
{
    __builtin_va_list list;
    __builtin_va_start(list, n);
    while (n--)
        __builtin_va_arg(list, long);
    return __builtin_va_arg(list, long);
}
int takes_char(signed char c) { return c; }
int takes_short(unsigned short s) { return s; }
int same(int number) { return number; }
"""
DECLARED = """
int printf(const char *, ...), takes_char(int), takes_short();
long nth_long(int, ...);
signed char same(int);
volatile int minus_two = -2;
unsigned short (*volatile cast)(int) = (unsigned short (*)(int)) same;
"""
#: Each call, and what it gives when gcc compiles both files for x86-64.
CASES = {
    "nth_long(0, -1)": 0xFFFFFFFF,
    "nth_long(1, 0L, minus_two)": 0xFFFFFFFE,
    "nth_long(9, 0, 1, 2, 3, 4, 5, 6, 7, 8, minus_two)": 0xFFFFFFFE,
    "nth_long(1, -1, -3L)": -3,
    "takes_char(0x1ff)": -1,
    "takes_short(0x12345)": 0x2345,
    "same(0x180)": -128,
    "cast(0x12345)": 0x2345,
}
CALLS = "".join(f'printf("%ld\\n", (long) {call});' for call in CASES)
PROGRAM = DEFINED, f"{DECLARED} int main(void) {{ {CALLS} }}"
INTEL = TARGETS["bionic"]


def translate(compiler, target, sources, optimisation="-O0"):
    for index, source in enumerate(sources):
        (compiler.folder / f"{index}.c").write_text(source)
        flags = ("-target", target.llvm_triple, optimisation, "-fPIC", "-std=gnu11", "-w")
        emit = ("-S", "-emit-llvm", "-Xclang", "-disable-llvm-passes")
        compiler.toolchain.zig("clang", *flags, *emit, f"{index}.c")
        yield Module(f"file{index}", (compiler.folder / f"{index}.ll").read_text())


def results(folder, wrapper, target, optimisation, change):
    compiler, objects = new_compiler(folder), []
    for module in translate(compiler, target, PROGRAM, optimisation):
        (folder / "changed.ll").write_text(change(module).text)
        flags = ("-target", target.llvm_triple, optimisation, "-fPIC")
        objects.append(compiler.compile("clang", flags, "changed.ll", f"{module.name}.o"))
    compiler.link(("-target", target.zig_triple, *PROGRAM_FLAGS), objects, "program")
    program = folder / "program"
    if target == MAC:
        program = wrapper.program(program)
    elif target == ARM:
        program = write_launcher(folder / "launcher", program)
    return dict(zip(CASES, map(int, subprocess.check_output([program]).split()), strict=True))


@needs_qemu
@pytest.mark.parametrize("optimisation", ["-O0", "-O2"])
@pytest.mark.parametrize("target", [INTEL, ARM, MAC], ids=lambda target: target.name)
def test_every_target_gives_gccs_results(tmp_path, wrapper, target, optimisation):
    if target == INTEL and platform.machine() != INTEL.processor:
        pytest.skip("needs an x86-64 processor")
    assert results(tmp_path, wrapper, target, optimisation, define_calls) == CASES


@needs_qemu
@pytest.mark.parametrize(
    ("optimisation", "calls"),
    [("-O0", ["nth_long(0, -1)"]), ("-O2", ["takes_char(0x1ff)", "same(0x180)", "cast(0x12345)"])],
)
def test_without_the_pass_a_mac_gives_others(tmp_path, wrapper, optimisation, calls):
    found = results(tmp_path, wrapper, MAC, optimisation, lambda module: module)
    assert [call for call in calls if found[call] == CASES[call]] == []


EIGHT, NINE = "int a, int b, int c, int d, int e, int f, int g, int h", "0, 1, 2, 3, 4, 5, 6, 7, 8"


@pytest.mark.parametrize(
    ("defined", "declared", "arguments", "works"),
    [
        ("char *s, ...", "char *, ...", '"", 1', True),
        ("char *s, ...", "", '""', True),
        ("char *s, ...", "", '"", 1', False),
        ("char *s, ...", "char *, int", '"", 1', False),
        ("char *s, ...", "char *, int, ...", '"", 1, 2', False),
        ("char *s, int n", "char *, ...", '"", 1', False),
        ("char *s", "char *, ...", '"", 1', True),
        ("char c, long n", "", "1, 2, 3", True),
        (f"{EIGHT}, void *p", "", f"{NINE}L", True),
        (f"{EIGHT}, char i, char j", "", f"{NINE}, 9", False),
    ],
)
def test_a_call_that_cannot_work_on_macos_fails_the_build(
    tmp_path, defined, declared, arguments, works
):
    sources = (
        f"void say({defined}) {{}}",
        f"void say({declared}); void run() {{ say({arguments}); }}",
    )
    modules = list(map(define_calls, translate(new_compiler(tmp_path), MAC, sources)))
    if works:
        check_calls(modules)
    else:
        with pytest.raises(BuildError, match=r"file1\.c calls say with other parameters"):
            check_calls(modules)
