"""The build's passes, on small programs that the real toolchain compiles."""

import ctypes
import random
import re

import pytest

from nlectl.artifacts import native
from nlectl.artifacts.targets import host_target
from nlectl.builder.passes import inlining, linkage, new_game, shortcuts
from nlectl.builder.passes.argument_order import fix_argument_order
from nlectl.builder.passes.ir import Module
from nlectl.builder.passes.loop_budget import add_loop_budget
from nlectl.builder.passes.per_game import make_per_game
from nlectl.builder.passes.placement import UNDONE_GLOBALS, UNDONE_MODULES, place_globals
from nlectl.builder.toolchain import Toolchain
from nlectl.errors import BuildError
from nlectl.progress import silently

BLOCK = native.block_layout()


@pytest.fixture(scope="module")
def toolchain(tmp_path_factory):
    return Toolchain(tmp_path_factory.mktemp("passes"), print, 1, silently)


@pytest.fixture
def to_module(toolchain):
    def translate(source, name="sample"):
        (toolchain.folder / "sample.c").write_text(source)
        toolchain.zig(
            "clang",
            *("-target", host_target().llvm_triple, "-O2", "-fwrapv", "-fvisibility=hidden"),
            *("-S", "-emit-llvm", "-Xclang", "-disable-llvm-passes", "sample.c"),
        )
        return Module(name, (toolchain.folder / "sample.ll").read_text())

    return translate


def random_call(rng, order, depth=0):
    """A nested call, as C. `order` gets its draws as gcc on x86-64 would make them."""
    if depth == 3 or (depth and rng.random() < 0.4):
        if rng.random() < 0.3:
            return rng.choice(["7", "(int) 'x'", "sizeof(long)", "plain"])
        order.append(rng.randrange(1000))
        return rng.choice(["draw({})", "(char) draw({})", "1 + draw({})"]).format(order[-1])
    last_first = [random_call(rng, order, depth + 1) for _ in range(rng.randint(1, 4))]
    return f"take({rng.choice([', ', ',' + chr(10)]).join(reversed(last_first))})"


def test_arguments_are_evaluated_from_right_to_left(toolchain):
    rng, order = random.Random(0), []
    calls = "".join(f"{random_call(rng, order)};\n" for _ in range(200))
    source = f"""
        int drawn[{len(order)}], count, plain;
        static int draw(int n) {{ return drawn[count++] = n; }}
        static int take(int first, ...) {{ return first; }}
        void run(void) {{ {calls} }}
    """.encode()
    fixed = fix_argument_order(source, "sample.c")
    assert fixed.count(b"\n") == source.count(b"\n")

    def draws(name, text):
        (toolchain.folder / f"{name}.c").write_bytes(text)
        flags = ("-target", host_target().zig_triple, "-shared", "-nostdlib", "-O1", "-w")
        flags += ("-fno-sanitize=undefined", "-rtlib=none")  # or zig spends seconds on runtimes
        toolchain.zig("cc", *flags, f"{name}.c", "-o", f"{name}.so")
        library = ctypes.CDLL(str(toolchain.folder / f"{name}.so"))
        library.run()
        return list((ctypes.c_int * len(order)).in_dll(library, "drawn"))

    assert draws("fixed", fixed) == order
    assert draws("plain", source) != order


@pytest.mark.parametrize("call", ["f(a, b)", "f(g(), 1)", "(boolean) (g(), g())", 'f("g()", a)'])
def test_a_call_whose_order_cannot_matter_stays(call):
    source = f"void run(void) {{ {call}; }}".encode()
    assert fix_argument_order(source, "sample.c") == source


def test_code_that_cannot_be_parsed_fails_the_build():
    with pytest.raises(BuildError, match=r"sample\.c:2: .* cannot parse .*\$\$ @"):
        fix_argument_order(b"void run(void) {\n f(g(), $$ @ g());\n}", "sample.c")


def random_type(rng, depth=0):
    """A declaration with {} in place of its name."""
    if depth == 3 or rng.random() < 0.4:
        return rng.choice(["char", "short", "int", "long", "double", "void *"]) + " {}"
    if rng.random() < 0.3:
        return random_type(rng, depth + 1).replace("{}", f"{{}}[{rng.randint(1, 9)}]")
    fields = (random_type(rng, depth + 1).replace("{}", f"f{i}") for i in range(rng.randint(1, 4)))
    kind = rng.choice(["struct", "struct", "union", "struct __attribute__((packed))"])
    return f"{kind} {{ {'; '.join(fields)}; }} {{}}"


def test_sizes_are_the_compilers(to_module):
    rng = random.Random(1)
    module = to_module(
        "".join(
            f"{random_type(rng).replace('{}', f'v{i}')}; long size{i} = sizeof v{i};\n"
            for i in range(300)
        )
    )
    sizes = [int(module.globals[f"size{i}"].definition.split()[1][:-1]) for i in range(300)]
    assert [module.size_of(module.globals[f"v{i}"]) for i in range(300)] == sizes


def test_pointers_are_where_the_compiler_puts_them(to_module):
    module = to_module(
        """
        struct item { char letter; long seed; char *name; };
        struct all {
            long count; struct item items[2]; union { long number; char *text; } either; double x;
        } zeros, filled = {1, {{'a', 2, "name"}}};
        #define AT(member) __builtin_offsetof(struct all, member)
        long expected[] = {AT(items[0].name), AT(items[1].name), AT(either)};
        """
    )
    expected = tuple(map(int, re.findall(r"i64 (\d+)", module.globals["expected"].definition)))
    placement = placed(module)
    assert len(expected) == 3
    assert placement.pointers == tuple(
        sorted(placement.offsets["", name] + at for name in ("zeros", "filled") for at in expected)
    )


def placed(*modules, ours=()):
    needed = "".join(f"@{name} = hidden global i8 0, align 1\n" for name in UNDONE_GLOBALS)
    others = [Module("decl", needed), *(Module(name, "") for name in UNDONE_MODULES)]
    return place_globals([*modules, *others], ours, BLOCK["GLOBALS_START"])


def test_what_can_change_or_points_at_it_belongs_to_a_game(to_module):
    first = to_module(
        """
        int count; static int hidden;
        int *const pointer = &count; int *const *const far = &pointer;
        const int limit = 3; const char *const word = "@count";
        int run(void) { return count++ + hidden++ + limit; }
        """
    )
    second = to_module(
        "extern int count; static long hidden[9]; long other(void) { return hidden[count]++; }",
        "second",
    )
    placement = placed(first, second)
    mine, theirs = placement.offsets_used_by(first), placement.offsets_used_by(second)
    assert mine.keys() == {"count", "hidden", "pointer", "far"}
    assert mine["count"] == theirs["count"]
    assert mine["hidden"] not in range(theirs["hidden"], theirs["hidden"] + 72)

    rewritten = make_per_game(first, mine, BLOCK)
    body = re.search(r"(?ms)^define .*?^\}", rewritten)[0]
    assert not re.search("@count|@hidden", body)
    assert f"ptr %block, i64 {mine['count']}" in body
    assert f"inttoptr (i64 {BLOCK['TEMPLATE_BASE'] + mine['count']} to ptr)" in rewritten
    assert 'c"@count\\00"' in rewritten


@pytest.mark.parametrize("name", ["game_rng", "game_libc_heap"])
@pytest.mark.parametrize("size", [1, 100])
def test_a_new_variable_of_ours_moves_none_that_nethack_uses(to_module, name, size):
    nethack = to_module(
        "extern int shared; int small; char urole[99], large[999]; int f(void) { return shared; }"
    )

    def offsets(more):
        source = f"{more} int shared; static char old[40]; char *g(void) {{ return old; }}"
        return placed(nethack, to_module(source, name), ours=[name]).offsets_used_by(nethack)

    assert len(offsets("")) == 4
    assert offsets(f"static char new[{size}]; char *h(void) {{ return new; }}") == offsets("")


@pytest.mark.parametrize(
    ("loop", "is_counted"),
    [
        ("while (f(0));", True),
        ("again: if (f(0)) goto again;", True),
        ("do f(0); while (1);", True),
        ("int i; for (i = 0; i < 80; i++) f(0);", False),
        ("int i; for (i = 0; i < 80; i++) if (f(0)) i = 0;", True),
        ("int i; for (i = 0; i < 80; i++) f(&i);", True),
        ("int i; for (i = 0; i < f(0); i++);", True),
        ("for (char i = 0; i < 200; i++) f(0);", True),
    ],
)
def test_every_loop_that_might_not_end_spends_the_budget(to_module, loop, is_counted):
    module = add_loop_budget(to_module(f"int f(int *); void run(void) {{ {loop} }}"), BLOCK, True)
    assert ("call void @spend_budget" in module.text) == is_counted


@pytest.mark.parametrize(
    ("loop", "is_counted"),
    [("for (int i = 0; i < n; i++) f(0);", False), ("for (; p; p = *p) f(0);", True)],
)
def test_in_a_function_known_to_end_only_a_walk_along_a_list_is_counted(
    to_module, loop, is_counted
):
    source = f"int f(int *); void clear_path(int n, void **p) {{ {loop} }}"
    assert (
        "call void @spend_budget" in add_loop_budget(to_module(source), BLOCK, True).text
    ) == is_counted
    assert "call void @spend_budget" in add_loop_budget(to_module(source), BLOCK, False).text


def test_a_call_to_the_hosts_libc_fails_the_build(to_module):
    module = to_module("long time(long *); long now(void) { return time(0); }")
    with pytest.raises(BuildError, match=r"time \(in sample\.c\)"):
        linkage.check_self_contained({"sample.c": module})


def test_a_replaced_function_keeps_its_stock_self(to_module):
    module = to_module("void panic(void) {} void run(void) { panic(); }", "end")
    relinked = linkage.relink(module, takes_shortcuts=False)
    assert relinked.functions("define") == {"stock_panic", "run"}
    assert "panic" in relinked.functions("declare")


@pytest.mark.parametrize(
    "change",
    [
        lambda: linkage.relink(Module("end", ""), takes_shortcuts=False),
        lambda: linkage.relink(Module("topl", ""), takes_shortcuts=True),
        lambda: shortcuts.apply_edits(b"distfleeck()\n{\n}\nsawscary = onscary", "monmove"),
        lambda: new_game.apply_edits(b"vision_reset()\n{\n}\nfor (y = 0; y < 21; y++)", "vision"),
        lambda: inlining.copies_source(lambda path: ""),
    ],
)
def test_a_missing_anchor_fails_the_build(change):
    with pytest.raises(BuildError, match="no longer"):
        change()
