"""Reading a user's tree and patches, with no build."""

import difflib
import io
import random
import shutil
import subprocess
import tarfile

import pytest

from nlectl.builder import own_source, source_tree, sources
from nlectl.builder.patches import apply_patch
from nlectl.builder.source_tree import changes_between, read_tree
from nlectl.errors import BuildError

TREE = {
    "README.md": b"about\n",
    "dat/oracle.des": b"LEVEL\n",
    "include/hack.h": b"one\ntwo\nthree\n",
    "src/nle.c": b"nle_fill_fixed_tm\n",
    "src/mon.c": b"".join(b"line %d\n" % number for number in range(40)),
}


def write(tree, folder):
    for name, content in tree.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    return folder


@pytest.fixture(scope="module")
def pinned(source_package):
    return dict(sources.read(source_package))


@pytest.fixture
def patched(tmp_path):
    def apply(text, tree=TREE):
        (tmp_path / "the.patch").write_bytes(text if isinstance(text, bytes) else text.encode())
        result = dict(tree)
        apply_patch(tmp_path / "the.patch", result)
        return result

    return apply


def diff(old, new, source="a/src/mon.c", target="b/src/mon.c", context=3):
    return "".join(difflib.unified_diff(old, new, source, target, n=context))


@pytest.mark.parametrize("seed", range(200))
def test_any_diff_gives_its_new_file(patched, seed):
    rng = random.Random(seed)
    words = ["\n", "}\n", "-- \n", "++ x\n", "@@ y\n", "\\\n", "\x0c\n", "é\n", "a\x1cb\n"]
    old = rng.choices(words, k=rng.randrange(1, 30))
    new = [word for line in old for word in rng.choice([[line]] * 5 + [[], [line, "new\n"]])]
    new.insert(rng.randrange(len(new) + 1), "certainly new\n")
    text = diff(old, new, context=rng.randrange(4))
    text = rng.choice([text, "\ufeff" + text.replace("\n", "\r\n"), f"Subject: a fix\n\n{text}"])
    result = patched(text, TREE | {"src/mon.c": "".join(old).encode()})
    assert result == TREE | {"src/mon.c": "".join(new).encode()}


@pytest.mark.parametrize("seed", range(200))
def test_a_damaged_patch_applies_or_is_refused(patched, seed):
    rng, old = random.Random(seed), TREE["src/mon.c"].decode().splitlines(keepends=True)
    header = "diff --git a/src/mon.c b/src/mon.c\nindex 1111111..2222222 100644\n"
    text = bytearray((header + diff(old, ["x\n", *old[:20], *old[22:]])).encode())
    start = rng.randrange(len(text))
    text[start : start + rng.randrange(30)] = rng.choice([b"", b"\n", b"\\", b"9" * 12, b"/../"])
    try:
        result = patched(bytes(text))
    except BuildError as error:
        assert "the.patch" in error.message  # noqa: PT017
    else:
        assert all(".." not in name.split("/") and name[0] != "/" for name in result)


@pytest.mark.parametrize(
    ("source", "target"),
    [
        ("src/mon.c", "src/mon.c"),
        ("src/mon.c.orig", "src/mon.c"),
        ("src/mon.c", "src/mon.c.new"),
        ("nle-1.3.0/src/mon.c\t2026-01-01 10:00:00", "/home/me/fork/src/mon.c\t2026-01-02"),
        ("../old/src/mon.c", "./src/mon.c"),
        ("mon.c.orig", "mon.c"),
        ("a/vendor/nle/src/mon.c", "b/vendor/nle/src/mon.c"),
    ],
)
def test_a_file_is_found_under_any_folder_and_a_hunk_at_any_line(patched, source, target):
    old, new = ["line 30\n", "line 31\n"], ["line 30\n", "fixed\n"]
    expected = TREE["src/mon.c"].replace(b"line 31", b"fixed")
    assert patched(diff(old, new, source, target)) == TREE | {"src/mon.c": expected}


@pytest.mark.parametrize("name", ["examples/dat/oracle.des", "tools/src/new.c", "doc/README.md"])
@pytest.mark.parametrize("source", ["/dev/null", "old/{}"])
@pytest.mark.parametrize("is_alone", [True, False])
def test_a_new_file_stays_in_its_own_folder(patched, name, source, is_alone):
    text = diff([], ["new\n"], source.format(name), f"b/{name}")
    result = patched(text if is_alone else diff(["line 1\n"], ["x\n"]) + text)
    assert result.keys() - TREE.keys() == {name}


def test_a_picture_in_a_patch_is_only_a_changed_file(patched):
    picture = (
        "diff --git a/doc/a.png b/doc/a.png\nBinary files a/doc/a.png and b/doc/a.png differ\n"
    )
    assert "doc/a.png" in patched(picture + diff(["line 1\n"], ["x\n"]))


def test_an_editor_may_have_changed_the_ends_of_a_patchs_lines(patched):
    tree = TREE | {"src/mon.c": b"one \n\ntwo\n"}
    text = diff(["one \n", "\n", "two\n"], ["one \n", "\n"])
    for saved in (text.replace(" \n", "\n"), text.replace("\n", "  \n")):
        assert patched(saved, tree)["src/mon.c"] == b"one \n\n"


@pytest.mark.skipif(not shutil.which("git"), reason="git is not installed")
def test_gits_own_patches_add_remove_and_rename(patched, tmp_path):
    def git(*arguments):
        identity = ("-c", "user.name=Test", "-c", "user.email=test@example.invalid")
        command = ["git", "-C", str(tmp_path / "git"), *identity, *arguments]
        return subprocess.run(command, capture_output=True, check=True).stdout

    def commit(tree):
        git("rm", "-rq", "--ignore-unmatch", ".")
        write(tree, tmp_path / "git")
        git("add", ".")
        git("commit", "-m", "A change\n\n- with a list")

    (tmp_path / "git").mkdir()
    git("init")
    second = {name: TREE[name] for name in ("README.md", "src/nle.c")}
    second |= {"src/monsters.c": TREE["src/mon.c"], "include/hack.h": b"one\ntwo\nthree"}
    second |= {"src/new/a b.c": b"no line end"}
    third = second | {"include/hack.h": b"one\ntwo\nfour\n"}
    for tree in (TREE, second, third):
        commit(tree)
    assert patched(git("diff", "HEAD~2", "HEAD~")) == second
    assert patched(git("format-patch", "--stdout", "HEAD~2")) == third


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "not a patch"),
        (diff(["line 1\n"], ["x\n"]).encode("utf-16"), "not a patch"),
        (diff(["line 1\n", "line 2\n"], ["x\n", "y\n"])[:-3], "not a whole patch"),
        (diff(["line 1\n", "line 3\n"], ["x\n"]), "the lines at src/mon.c:1 do not match"),
        (diff(["x\n"], ["y\n"], "a/src/gone.c", "b/src/gone.c"), "has no src/gone.c"),
        (diff(["line 1\n"], ["x\n"]) + "Only in b/src: new.c\n", "leaves out b/src/new.c"),
        (diff([], ["y\n"], "/dev/null"), "already has src/mon.c"),
    ],
)
def test_a_patch_that_does_not_apply_says_why(patched, text, cause):
    with pytest.raises(BuildError, match=cause):
        patched(text)


@pytest.mark.parametrize(
    ("name", "old", "new", "edited"),
    [
        ("src/end.c", b"void panic\n", b"#if 0\nvoid panic()\n{\n}\n#endif\nvoid panic\n", "panic"),
        ("src/end.c", b"\nNH_abort()\n{", b"\nNH_abort()\n{ mine();", "panic"),
        ("src/end.c", b"\nreally_done(how)", b"\nreally_done(how) ", ""),
        ("src/files.c", b"\npaniclog(type, ", b"\npaniclog(kind, ", "impossible panic"),
        ("src/files.c", b'"Unknown error"', b'"Mine"', "config_erradd"),
        (
            "src/files.c",
            b"boolean rv = TRUE;\n\n    if (!(fp = fopen_config",
            b"",
            "read_config_file",
        ),
    ],
)
def test_an_edit_to_a_function_that_we_bypass_is_noticed(pinned, tmp_path, name, old, new, edited):
    tree = write({name: pinned[name]}, tmp_path / "tree")
    changes = {name: pinned[name].replace(old, new)}
    assert changes[name] != pinned[name]
    assert own_source.apply(changes, tree).edited_functions == set(edited.split())


@pytest.mark.parametrize("top", [None, ".", "fork"])
def test_a_folder_and_its_archives_have_the_same_changes(tmp_path, top):
    edited = {"README.md": b"mine\n", "src/mon.c": b"mine\n", "src/new.c": b"", "src/x.o": b"\0"}
    source = write(TREE | edited | {"notes/x.c": b""}, tmp_path / "fork")
    (source / "dat/oracle.des").unlink()
    (source / "src/link.c").symlink_to("mon.c")
    if top:
        source = shutil.make_archive(
            tmp_path / "a", "gztar", source if top == "." else tmp_path, top
        )
    changes = changes_between(TREE, read_tree(tmp_path / source, TREE))
    assert changes == {
        "README.md": b"",
        "dat/oracle.des": None,
        "src/new.c": b"",
        **dict.fromkeys(["src/mon.c", "src/link.c"], b"mine\n"),
    }
    assert own_source.decode(own_source.encode(changes)) == changes


@pytest.mark.parametrize(
    ("lacking", "cause"),
    [("include/hack.h", "not a source tree"), ("src/nle.c", "without nle's"), (None, "older than")],
)
def test_a_tree_that_is_not_nle_1_3_is_refused(tmp_path, lacking, cause):
    tree = {name: b"" for name in TREE if name != lacking}
    with pytest.raises(BuildError, match=cause) as refusal:
        read_tree(write(tree, tmp_path), TREE)
    assert ("--against nle" in refusal.value.hint) == (lacking != "include/hack.h")


def test_an_archive_is_not_trusted(tmp_path, monkeypatch):
    def archive(tree):
        with tarfile.open(tmp_path / "fork.tgz", "w:gz") as package:
            for name, content in tree.items():
                member = tarfile.TarInfo(name)
                member.size = len(content)
                package.addfile(member, io.BytesIO(content))
        return tmp_path / "fork.tgz"

    assert read_tree(archive(TREE | {"src/../../x.c": b"", "/src/y.c": b""}), TREE) == TREE
    whole = archive(TREE | {"src/big.c": random.Random(0).randbytes(100_000)}).read_bytes()
    (tmp_path / "cut.tgz").write_bytes(whole[:50_000])
    with pytest.raises(BuildError, match="nor a whole tar archive"):
        read_tree(tmp_path / "cut.tgz", TREE)
    monkeypatch.setattr(source_tree, "SIZE_LIMIT", 50_000)
    with pytest.raises(BuildError, match="larger than the limit"):
        read_tree(tmp_path / "fork.tgz", TREE)
