"""A user's own source is built, and what they changed is what runs."""

import json
import pickle
import re
import shutil
from pathlib import Path
from uuid import uuid4

import forks
import pytest
from corpus import DATA
from forks import NEW_LEVEL, add_after, edit, line_of
from running import run, run_json

import nlectl
from nlectl.artifacts.manifest import files_in, open_artifact

#: For each depth, the signature of the bug that is planted there, and the file that has it.
PLANTED = {
    2: ("fault in write_null", "src/planted-bugs.c"),
    3: ("hang in spin", "src/planted-bugs.c"),
    4: ("stack-overflow in descend", "src/planted-bugs.c"),
    6: ("panic in plant", "src/planted-bugs.c"),
    7: ("impossible in plant", "src/planted-bugs.c"),
    8: ("panic in check_level", "src/planted-bugs.c"),
    13: ("stack-overflow in fill_stack", "src/planted-bugs.c"),
    # The stock library has a shortcut for each of these, or does not count its loops.
    9: ("fault in mfndpos", "src/mon.c"),
    10: ("fault in tty_print_glyph", "win/tty/wintty.c"),
    11: ("hang in view_from", "src/vision.c"),
}
NEW_FILE = """\
#include <assert.h>
#include "game.h"
#include "hack.h"

/* nlectl has each of these names too. */
int question = MY_NUMBER;
int crash(int *number) { return *number + question; }
static long double wide = 1;

static void print_with_libc(void)
{
    int number;
    float real;
    char *word = strtok(strdup("a,B"), ",");
    sscanf("0x1f 2.5", "%i %f", &number, &real);
    printf("%#x %05.*f %hhu %td %p %s ", number, 1, real, 300, word - word, (void *) 16, word);
    printf("%ld %d %u ", strtol("010", 0, 0), strcasecmp(strtok(0, ","), "b"), (unsigned) real);
    printf("%d %s\\n", crash(&number) * (int) (double) wide++, fmt_ptr(&u));
}

static void write_null(void) { *(int *) 0 = 1; /* bug 2 */ }
static void spin(void) { while (u.ulevel) continue; /* bug 3 */ }
static int descend(int n) { return n < 0 ? 0 : descend(n + 1) + 1; /* bug 4 */ }
static void check_level(int level) { assert(level != 8); /* bug 8 */ }
__attribute__((noinline)) static void fill_stack(void) { char b[2000000]; pline(b); /* bug 13 */ }

void plant(int level)
{
    if (level == 2 || level == 25) write_null();
    if (level == 3) spin();
    if (level == 4) u.ulevel = descend(0);
    if (level == 6) panic("planted on %d", level); /* bug 6 */
    if (level == 7) impossible("planted on %d", level); /* bug 7 */
    if (level == 13) fill_stack();
    check_level(level);
    if (level == 12) print_with_libc();
}
"""


def state_of(tree):
    return {name: (p.stat().st_mtime_ns, p.read_bytes()) for name, p in files_in(tree).items()}


@pytest.fixture(scope="module")
def pinned(tmp_path_factory):
    return forks.unpack(tmp_path_factory.mktemp("source") / "my nle")


@pytest.fixture(scope="module")
def unchanged(pinned):
    return open_artifact(forks.artifact_of(pinned))


@pytest.fixture
def tree(pinned, unchanged, tmp_path):
    return shutil.copytree(pinned, tmp_path / "tree")


@pytest.fixture(scope="module")
def fork(pinned, unchanged):
    tree = shutil.copytree(pinned, pinned.with_name("fork"))
    (tree / "src/planted-bugs.c").write_text(NEW_FILE)
    (tree / "include/game.h").write_text("#define MY_NUMBER 4\n")
    add_after(tree / "src/mklev.c", NEW_LEVEL, "extern void plant(int); plant(depth(&u.uz));\n")
    fault = "if (depth(&u.uz) == {0}) *(int *) 0 = 1; /* bug {0} */\n".format
    add_after(tree / "src/mon.c", "    nowtyp = levl[x][y].typ;\n", fault(9))
    add_after(tree / "win/tty/wintty.c", "    int color;\n    unsigned special;\n", fault(10))
    endless = "for (i = 0; depth(&u.uz) == 11; i++) continue; /* bug 11 */\n"
    add_after(tree / "src/vision.c", "    cs_rows = loc_cs_rows; /* 'could see' rows */\n", endless)
    edit(tree / "src/alloc.c", "Sprintf(buf, PTR_FMT, (PTR_TYP) ptr);", 'Strcpy(buf, "mine");')
    add_after(tree / "src/end.c", '        paniclog("panic", buf);\n', 'puts("my panic");\n')
    add_after(tree / "src/pline.c", '    paniclog("impossible", pbuf);\n', 'puts("my warning");\n')
    edit(tree / "src/monst.c", '"jackal", S_DOG, LVL(0,', '"jackal", S_DOG, LVL(9,')
    add_after(tree / "dat/oracle.des", "    FOUNTAIN: (2, 1)\n", "    SINK: (0, 0)\n")
    add_after(tree / "win/rl/winrl.cc", "#include <memory>\n", "// mine\n")
    add_after(tree / "src/nle.c", '#include "hack.h"\n', "/* mine */\n")
    before = state_of(tree)
    done = forks.build("--source", tree)
    assert state_of(tree) == before
    return tree, Path(done.stdout.strip()), done.stderr


@pytest.fixture(scope="module")
def library(fork):
    return fork[1]


@pytest.fixture(scope="module")
def findings(library, tmp_path_factory):
    flags = ("--trials", 2, "--keys", 100, "--output", tmp_path_factory.mktemp("findings"))
    levels = ",".join(map(str, PLANTED))
    found = run_json("stress", "--library", library, "--levels", levels, *flags, expect=3)
    return {finding["signature"]: finding for finding in found["findings"]}


def test_an_unchanged_tree_plays_nles_games(unchanged):
    assert unchanged.source_id is None
    assert unchanged.manifest["source"]["modified"] is False
    assert unchanged.manifest["known_game"]["is_nles"]
    run("repro", DATA / "reproducers/panic.json", NLECTL_LIBRARY=unchanged.folder, expect=3)


def test_a_tree_as_windows_and_other_builds_leave_it_is_the_same_tree(tree, unchanged):
    for path in (*tree.glob("src/*.c"), *tree.glob("dat/*.des"), tree / "dat/rumors.tru"):
        path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n"))
    for name in "include/pm.h src/tile.c src/mon.c.orig src/.mon.c.swp dat/nhdat build/x.c".split():
        (tree / name).parent.mkdir(exist_ok=True)
        (tree / name).write_text("stale")
    (tree / "src/core").write_bytes(b"\x7fELF\0")
    (tree / "PKG-INFO").unlink()
    assert forks.artifact_of(tree) == unchanged.folder


def test_the_manifest_and_the_command_say_what_changed(fork):
    _, library, said = fork
    manifest = open_artifact(library).manifest
    edited = "dat/oracle.des src/alloc.c src/end.c src/mklev.c src/mon.c src/monst.c src/pline.c"
    changes = dict.fromkeys([*edited.split(), "src/vision.c", "win/tty/wintty.c"], "edited")
    added = "include/game.h", "src/planted-bugs.c"
    assert manifest["source"]["modified"] is True
    assert manifest["source"]["changes"] == changes | dict.fromkeys(added, "added")
    assert manifest["source"]["not_used"] == ["src/nle.c", "win/rl/winrl.cc"]
    assert manifest["known_game"] == {"checksum": None, "is_nles": False}  # it visits level 25
    assert f"modified NetHack {manifest['source']['id']}: dat/oracle.des (edited)" in said
    assert re.search(r"not used.*: src/nle\.c, win/rl/winrl\.cc\..*--against nle", said)
    assert "the known game crashes" in said


@pytest.mark.parametrize("depth", PLANTED)
def test_a_planted_bug_is_found_at_its_line(fork, findings, depth):
    signature, file = PLANTED[depth]
    finding = findings[signature]
    assert str(depth) in finding["levels"]
    assert finding["reproduced"]
    frame = next(f for f in finding["backtrace"] if f["function"] == signature.split()[-1])
    line = line_of(fork[0] / file, f"/* bug {depth} */")
    assert (frame["file"], frame["line"]) == (f"nethack/{file}", line)


def test_a_backtrace_shows_who_began_a_recursion(findings):
    callers = [frame["function"] for frame in findings[PLANTED[4][0]]["backtrace"]]
    assert callers[:3] == ["descend", "plant", "mklev"]


def test_edits_to_the_functions_that_nlectl_replaces_run(python, library):
    program = """if True:
        import nlectl
        game = nlectl.Game(wizard=True, strict=True)
        for level in (6, 7, 12):
            game.reset(1)
            try:
                game.teleport(level)
            except nlectl.GameCrashed as crash:
                print(crash.kind, crash.detail)
    """
    done = python("-c", program, NLECTL_LIBRARY=library)
    assert done.stdout == "panic planted on 6\nimpossible planted on 7\n", done.stderr
    assert done.stderr == "my panic\nmy warning\n0x1f 002.5 44 0 0x10 a 8 0 2 35 mine\n"


def test_environments_have_the_changed_monster_and_level(python, library):
    program = """if True:
        import gymnasium, nlectl
        print(next(m.level for m in nlectl.tables.monsters() if m.name == "jackal"))
        envs = gymnasium.make_vec("nlectl/NetHackScore-v0", 2)
        envs.reset(seed=1)
        envs.step(envs.action_space.sample())
        game = nlectl.Game(wizard=True, observation_keys=["glyphs", "blstats"])
        for seed in range(100):
            game.reset(seed)
            try:
                game.teleport("oracle")
            except nlectl.GameCrashed:
                continue
            names = [nlectl.glyphs.name(g) for g in game.send("\\x06\\x1b\\x1b")["glyphs"].flat]
            at = names.index("fountain")
            print(names[at - 1])
            break
    """
    done = python("-c", program, NLECTL_LIBRARY=library)
    assert done.stdout == "9\nsink\n", done.stderr
    assert python("-c", program).stdout == "0\ndark part of a room\n"


def test_a_stored_game_plays_on_another_library_only_at_the_users_word(
    fork, findings, unchanged, python
):
    _, library, _ = fork
    path, source_id = findings[PLANTED[2][0]]["reproducer"], open_artifact(library).source_id
    record = nlectl.load_reproducer(path)
    assert (record["format"], record["library"]) == (2, source_id)
    run("repro", path, NLECTL_LIBRARY=library, expect=3)
    refused = run("repro", path, expect=1).stderr
    assert source_id in refused
    assert f"NLECTL_LIBRARY={library.parent}" in refused
    assert "No crash" in run("repro", path, "--library", unchanged.folder).stdout
    with pytest.raises(nlectl.FormatError, match=source_id):
        nlectl.Game.from_reproducer(path)
    assert not nlectl.Game.from_reproducer(nlectl.for_this_library(record)).done

    stock = DATA / "reproducers/panic.json"
    assert "stock NetHack" in run("repro", stock, NLECTL_LIBRARY=library, expect=1).stderr
    run("repro", stock, "--library", library, expect=3)


def test_pickles_saves_and_recordings_name_the_library(library, python, tmp_path):
    program = """if True:
        import gymnasium, nlectl, pickle, sys
        env = gymnasium.make("nlectl/NetHackScore-v0")
        env.reset(seed=1)
        kept = env, env.unwrapped.game, env.unwrapped.game.snapshot(), nlectl.snapshot(env)
        open(sys.argv[1], "wb").write(pickle.dumps([pickle.dumps(thing) for thing in kept]))
    """
    assert not python("-c", program, tmp_path / "pickles", NLECTL_LIBRARY=library).stderr
    for pickled in pickle.loads((tmp_path / "pickles").read_bytes()):
        with pytest.raises(nlectl.FormatError, match="modified NetHack"):
            pickle.loads(pickled)

    record = tmp_path / "game.ttyrec3.bz2"
    run("play", "--library", library, "--random", "--seed", 3, "--record", record)
    saved = tmp_path / "game.json"
    before = saved.read_bytes()
    assert json.loads(before)["library"] == open_artifact(library).source_id
    refused = run("play", "--resume", "--random", "--save", saved, expect=1)
    assert "modified NetHack" in refused.stderr
    assert saved.read_bytes() == before


def test_every_command_that_plays_takes_the_library(library, tmp_path):
    assert "planted on 6" in run("wizlevelport", 6, "--library", library, expect=3).stderr
    (tmp_path / "program.py").write_text(
        "from nle import nethack\n"
        "print([m.mlevel for m in map(nethack.permonst, range(50)) if m.mname == 'jackal'])"
    )
    assert run("run", "--library", library, tmp_path / "program.py").stdout == "[9]\n"
    report = run("env-report", "--library", library, DOCKER_HOST=f"unix://{tmp_path}/none")
    assert open_artifact(library).source_id in report.stdout
    for command in "play stress repro wizlevelport env-report run train eval bench".split():
        assert "--library DIR" in run(command, "--help").stdout


def test_an_edit_compiles_only_its_file_even_if_it_adds_variables(tree):
    """rumors.c is among the files whose variables a description must put back."""
    with (tree / "src/rumors.c").open("a") as file:
        file.write("int counted; int count(void) { static char seen[9999];\n")
        file.write(f'return seen[counted++] + "{uuid4()}"[counted]; }}\n')  # in no cache
    done = forks.build("--source", tree, "--verbose")
    assert re.findall(r"objects/(\w+)\.final\.ll", done.stderr) == ["rumors"]
    assert "the known game has the checksum 237e7ff3, as on nle" in done.stderr


def test_a_patch_an_archive_and_a_checkout_give_one_library(tree, tmp_path):
    edit(tree / "dat/oracle.des", "    FOUNTAIN: (2, 1)\n", "")
    patch = tmp_path / "fix.patch"
    patch.write_text(
        "--- a/dat/oracle.des\n+++ b/dat/oracle.des\n@@ -20,2 +20,1 @@\n"
        "     FOUNTAIN: (1, 2)\n-    FOUNTAIN: (2, 1)\n"
    )
    archive = shutil.make_archive(tmp_path / "fork", "tar", tmp_path, "tree")
    built = forks.artifact_of(tree)
    assert open_artifact(built).manifest["source"]["changes"] == {"dat/oracle.des": "edited"}
    assert Path(forks.build("--patch", patch).stdout.strip()) == built
    assert forks.artifact_of(archive) == built
    run("repro", DATA / "formats/reproducer-2.json", NLECTL_LIBRARY=built)


@pytest.mark.parametrize(
    ("file", "addition", "said"),
    [
        ("src/allmain.c", "void f(void) { rn2(nope) + rn1(1, 2) }", "{path}:{line}:20: error: use"),
        ("src/monst.c", "int x = ;", "{path}:{line}:9: error: expected"),
        ("src/alloc.c", "#include <nope.h>", "{path}:{line}:10: fatal error"),
        ("dat/oracle.des", 'MONSTER: "no such beast", random', "{path}:{line}, pos"),
        ("src/track.c", "extern int gone; int f(void) { return gone; }", "gone (in {path})"),
    ],
)
def test_a_mistake_is_named_in_the_users_own_file(tree, file, addition, said):
    line = (tree / file).read_text().count("\n") + 1
    with (tree / file).open("a") as opened:
        opened.write(addition + "\n")
    refused = forks.build("--source", tree, expect=1).stderr
    assert said.format(path=tree / file, line=line) in refused
    assert "--against nle" in refused


def test_a_copy_of_a_level_cannot_hide_an_edit(tree):
    shutil.copy(tree / "dat/oracle.des", tree / "dat/oracle_old.des")
    refused = forks.build("--source", tree, expect=1).stderr
    assert f"{tree}/dat/oracle.des and {tree}/dat/oracle_old.des both define" in refused


def test_a_change_that_needs_a_file_which_we_replace_is_explained(tree):
    forks.edit(
        tree / "include/nletypes.h", "    int spawn_monsters;", "    int spawn_monsters, mine;"
    )
    (tree / "src/a.c").write_text('#include "nletypes.h"\nnle_settings mine = {.mine = 1};')
    assert "your changed include/nletypes.h" in forks.build("--source", tree, expect=1).stderr


def test_a_new_parameter_of_a_function_that_we_wrap_is_refused(tree):
    path = tree / "src/eat.c"
    text = path.read_text().replace("NDECL(bite)", "FDECL(bite, (int))")
    path.write_text(text.replace("(bite())", "(bite(1))").replace("\nbite()", "\nbite(int size)"))
    assert "nlectl wraps bite" in forks.build("--source", tree, expect=1).stderr


def test_an_added_monster_is_in_every_table(slow, tree, python):
    added = 'MON("dingbat", S_DOG, LVL(0, 12, 7, 0, 0), G_GENO, A(NO_ATTK, NO_ATTK, NO_ATTK, '
    added += "NO_ATTK, NO_ATTK, NO_ATTK), SIZ(1, 1, 0, 0), 0, 0, 0, 0, 0, 1, CLR_RED),\n"
    edit(tree / "src/monst.c", 'MON("jackal"', f'{added}MON("jackal"')
    program = """if True:
        import gymnasium, nlectl
        print(len(nlectl.tables.monsters()))
        level = nlectl.LevelGenerator(w=4, h=4)
        level.add_monster("dingbat", place=(3, 3))
        env = gymnasium.make("nlectl/MiniHack-Skill-Custom-v0", des_file=level.get_des(),
                             observation_keys=["glyphs", "text"])
        observation, _ = env.reset(seed=1)
        print(observation in env.observation_space)
        print("dingbat" in map(nlectl.glyphs.name, observation["glyphs"].flat))
        gymnasium.make("nlectl/NetHackScore-v0", observation_keys=["pixel"]).reset()
    """
    done = python("-c", program, NLECTL_LIBRARY=forks.artifact_of(tree))
    assert done.stdout == f"{len(nlectl.tables.monsters()) + 1}\nTrue\nTrue\n", done.stderr
    assert "one tile for each monster" in done.stderr
