"""Nothing private gets into a report, wherever it is planted, and real errors still read."""

import base64
import copy
import json
import random
import re
import string
import uuid

import pytest
from corpus import DATA

from nlectl.defaults import DEFAULT_OPTIONS
from nlectl.engine.settings import check_settings
from nlectl.loader import library
from nlectl.portable.navigation.level_names import parse_levels
from nlectl.report.markdown import to_markdown
from nlectl.report.public_text import PublicText
from nlectl.report.redact import redacted
from nlectl.report.vocabulary import WORDS, words_of_the_game
from nlectl.stress.moves import draw_settings

SAMPLE = json.loads((DATA / "formats/json-1/env-report.json").read_text())
CRASHES = sorted((DATA.parents[1] / "docs/crashes").glob("*.json"))
ERRORS = """\
ImportError: libbz2.so.1.0: cannot open shared object file: No such file or directory
ImportError: /lib/x86_64-linux-gnu/libstdc++.so.6: version `GLIBCXX_3.4.29' not found
ImportError: libpython3.7m.so.1.0: cannot open shared object file
ImportError: libglib-2.0.so.0: failed to map segment from shared object
ImportError: libtorch_cuda.so: undefined symbol: ncclCommRegister
ImportError: libc10.so: undefined symbol: _ZN3c104cuda9SetDeviceEi
OSError: libgomp.so.1: cannot allocate memory in static TLS block
ModuleNotFoundError: No module named 'pkg_resources'
ModuleNotFoundError: No module named 'gym_minigrid.wrappers'
ImportError: cannot import name 'Mapping' from 'collections'
AttributeError: module 'numpy' has no attribute 'bool8'
ImportError: numpy.core.multiarray failed to import
ValueError: numpy.dtype size changed, may indicate binary incompatibility. Expected 96 from C header
A module that was compiled using NumPy 1.x cannot be run in NumPy 2.0.0 as it may crash.
(mach-o file, but is an incompatible architecture (have 'x86_64', need 'arm64'))
UnicodeDecodeError: 'utf-8' codec can't decode byte 0x9c in position 0: invalid start byte
TypeError: unsupported operand type(s) for |: 'type' and 'NoneType'
exited with status 9: Failed to initialize NVML: Driver/library version mismatch
NVIDIA-SMI has failed because it couldn't communicate with the NVIDIA driver.
PermissionError: [Errno 13] Permission denied
crashed (Illegal instruction)
no answer in 15 s
AttributeError: `np.float_` was removed in the NumPy 2.0 release. Use `np.float64` instead.
NameError: name 'register_envs' is not defined
TypeError: register() got an unexpected keyword argument 'apply_api_compatibility'
ImportError: undefined symbol: PyCMethod_New
ImportError: libgfortran-2e0d59d6.so.5.0.0: cannot open shared object file
AttributeError: 'EntryPoints' object has no attribute 'get'
Cannot re-register id: NetHack-v0
#wizlevelport does not ask for a level
JSONDecodeError: Expecting value: line 1 column 1 (char 0)
""".splitlines()
LABELS = """\
Ubuntu 20.04.6 LTS
Red Hat Enterprise Linux 8.9
macOS 14.2.1
Apple M1 Pro
Intel(R) Xeon(R) Platinum 8375C CPU @ 2.90GHz
13th Gen Intel(R) Core(TM) i9-13900K
AMD Ryzen Threadripper PRO 5995WX 64-Cores
0xd0c
NVIDIA A100-SXM4-80GB
NVIDIA GeForce RTX 3090 Ti
NVIDIA H100 80GB HBM3
gcc (Ubuntu 9.4.0-1ubuntu1~20.04.2) 9.4.0
gcc (GCC) 8.5.0 20210514 (Red Hat 8.5.0-20)
Apple clang version 15.0.0
27.1.0 (API 1.46, linux/amd64)
remote, so not asked
libcudnn.so.8.9.7, libcudnn.so.9.1.0
2.1.0a0+32f93b1
""".splitlines()
VERSIONS = """
2.5.0+cu118 2.6.0.dev20241112+rocm6.2 0.9.0+68b9362 1.0.post1 2.0.0rc1 8.9.2.26 1!2.0
5.15.90.1-microsoft-standard-WSL2 4.18.0-513.el8.x86_64 5.15.0-1034-aws 6.8.0-45-generic
py3.9_cuda11.8_cudnn8.7.0_0 py39h06a4308_0 cpu_mkl_py310h1234abc_100 py38_cpu pyhd8ed1ab_0
""".split()


@pytest.fixture(scope="module")
def game_words():
    return words_of_the_game(library().artifact.library)


def word(rng):
    while (made := "".join(rng.choices(string.ascii_lowercase, k=rng.randint(7, 10)))) in WORDS:
        pass
    return made


def private_texts(rng):
    """Each text, with the part of it that must never be seen."""
    name = word(rng)
    token = "".join(rng.choices(string.ascii_letters + string.digits, k=36))
    digest, unique = rng.randbytes(20).hex(), str(uuid.UUID(bytes=rng.randbytes(16)))
    ipv4 = ".".join(str(rng.randint(10, 250)) for _ in range(4))
    ipv6 = f"2001:db8::{rng.randint(1000, 9999)}"
    encoded = base64.b64encode(rng.randbytes(31)).decode()
    return [
        (f"https://bucket.example/a?X-Amz-Signature={digest}", digest),
        (f"https://{name}:{token}@index.example/simple", name),
        (f"ghp_{token}", token),
        (f"git@{name}.example:group/nle.git", name),
        (f"{name}@mail.example", name),
        (f"build.{name}.corp.example", name),
        (f"/scratch/project/{name}/dist", name),
        (f"/mnt/{name}/lib/libbz2.so.1", name),
        (f"C:\\Users\\{name}\\nle", name),
        (f"key={encoded}", encoded[:12]),
        ("Пётр Иванов", "Иванов"),
        (unique, unique[-12:]),
        (ipv4, ipv4),
        (f"{ipv4}:8080", ipv4),
        (ipv6, ipv6),
    ]


@pytest.mark.parametrize(
    "text", ["gpu.server.io", "gpu01", "gpu01.local", "api.test.io", "10_1_2_3", "555-123-4567"]
)
def test_known_words_do_not_pass_as_a_host_or_a_telephone_number(text):
    assert PublicText().message(f"cannot connect to {text}") == "cannot connect to <...>"


def full_report():
    """The stored sample, with something in every place that it leaves empty."""
    report = copy.deepcopy(SAMPLE)
    del report["warnings"]
    report["imports"]["gym"] = {"error": ERRORS[0]}
    report["gpu"] |= {"models": ["NVIDIA A100"], "driver": "550.54", "cudnn": "libcudnn.so.8"}
    report["tools"]["docker_engine"] = "27.1.0 (API 1.46, linux/amd64)"
    report["python"]["conda_packages"] = {"blas": "1.0"}
    report["python"]["conda_builds"] = {"blas": {"build": "mkl", "channel": "main"}}
    report["self_test"]["stopped"] = "the game crashed (fault)"
    manifest = report["library"]["manifest"]
    manifest["base_image"] = {"name": "ubuntu:18.04", "id": "sha256:" + "a" * 64, "pinned": True}
    manifest["source"] |= {"id": "a" * 16, "changes": {"src/mon.c": "edited"}, "not_used": ["a.c"]}
    ran = {"engine": "nle", "nle_version": "1.3.0", "source_id": None, "library_sha256": "b" * 64}
    report["attachment"]["played_on"] = ran | {"profile": "release"}
    report["attachment"]["reproducer"] |= {
        "found_with": ran | {"flags": ["--levels", "10-12,mines:7", "--shard", "5/8"]},
        "options": ["name:Agent"],
        "rc": "OPTIONS=color",
        "wizkit": ["bell"],
        "player_name": "Agent",
        "task": "NetHackScore-v0",
        "death": "killed by a jackal",
        "kind": "missed",
        "level": "mines:7",
    }
    del report["attachment"]["redacted"]
    return report


def places(value, path=()):
    """The path of each string and number in a document."""
    if not isinstance(value, dict | list):
        yield path
        return
    for key, item in value.items() if isinstance(value, dict) else enumerate(value):
        yield from places(item, (*path, key))


def test_a_report_with_nothing_private_is_unchanged(game_words):
    assert redacted(full_report(), game_words) == full_report()


@pytest.mark.parametrize("seed", range(45))
def test_private_text_passes_in_no_field_and_no_key(seed, game_words):
    rng = random.Random(seed)
    texts = private_texts(rng)
    text, private = texts[seed % len(texts)]
    is_ip = private.replace(".", "").isdigit()
    report = full_report()
    for *parents, last in list(places(report)):
        holder = report
        for key in parents:
            holder = holder[key]
        # Four numbers are also how packages and kernels are numbered.
        if is_ip and {"python", "toolchain", "kernel", "nlectl", "format"} & {*parents, last}:
            continue
        old = holder[last]
        if isinstance(old, str) and parents[-1:] != ["library"]:
            forms = (text, f"{old} {text}", f"{old}+{text}", f"'{text}', {old}", f"{old} ({text})")
            holder[last] = rng.choice(forms)
        if isinstance(holder, dict) and "conda" not in str(parents):
            holder[text] = text
    safe = redacted(report, game_words)
    assert private not in json.dumps(safe, ensure_ascii=False)
    safe["attachment"]["redacted"] = True
    assert private not in to_markdown(safe | {"warnings": []})


@pytest.mark.parametrize("seed", range(10))
def test_a_word_that_is_not_known_passes_in_no_error_or_version(seed, game_words):
    rng, text = random.Random(seed), PublicText(game_words)
    for rule, samples in (
        (text.game_message, ERRORS),
        (text.label, LABELS),
        (text.version, VERSIONS),
    ):
        for sample in samples:
            name, words = word(rng), sample.split()
            place = rng.randrange(len(words))
            if not words[place - 1].endswith("symbol:"):
                words[place] = rng.choice(
                    [name, f"{words[place]}-{name}", f"{name}/{words[place]}"]
                )
                assert name not in rule(" ".join(words))


def test_the_users_own_names_are_not_taken_for_names_in_code(monkeypatch):
    for variable, value in {"USER": "ada", "GH_PAT": "hunter2", "ANY": "correcthorse"}.items():
        monkeypatch.setenv(variable, value)
    text = PublicText()
    for own in "ada", "hunter2", "correcthorse":
        assert own not in text.message(f"No module named '{own}.x': lib_{own}.so")
        assert own not in text.name(f"{own}-torch") + text.frame(f"{own} nethack/src/{own}.c:1")
        assert own not in text.setting(f"name:{own}") + text.label(f"NVIDIA {own}")
    assert text.setting("name:ada,dogname:adapter") == "name:<user>,dogname:adapter"


def test_real_errors_labels_and_versions_are_whole():
    text = PublicText()
    assert [text.message(error) for error in ERRORS] == ERRORS
    assert [text.label(label) for label in LABELS] == LABELS
    assert [text.version(version) for version in VERSIONS] == VERSIONS


def test_our_own_descriptions_of_crashes_are_whole():
    """Even with no library, whose words would help."""
    handlers = (DATA.parents[1] / "native/game/ubsan.c").read_text()
    undefined = re.findall(r'HANDLER\(\w+, "(.+)"', handlers)
    assert undefined
    details = [
        *undefined,
        "leak across resets",
        "each game leaks about 81,920 bytes",
        "nondeterminism between two runs",
        "the same seed and keys gave different glyphs, tty_chars",
        "an endless loop on turn 51234",
        "a step does not return",
        "the game's stack is full",
        "segmentation fault",
    ]
    assert list(map(PublicText().game_message, details)) == details


def test_the_name_of_every_level_is_whole(game_words):
    names = [*map(str, parse_levels("all")), "30m"]
    assert list(map(PublicText(game_words).argument, names)) == names


def test_what_is_left_of_a_private_path_or_version():
    text = PublicText()
    module = "_pynethack.cpython-38-x86_64-linux-gnu.so"
    error = f"/data/ada lovelace/libstdc++.so.6: not found (required by /data/nle/{module})"
    assert text.message(error) == (
        f"<path> <path>/libstdc++.so.6: not found (required by <path>/{module})"
    )
    assert text.version("2.1.0+acmecorp") == "2.1.0+<...>"
    assert text.frame("walkfrom x 36 /data/my nle/src/mkmaze.c:9") == (
        "walkfrom x 36 <path>/mkmaze.c:9"
    )


def test_the_settings_that_a_guided_campaign_draws_are_whole():
    text, rng = PublicText(), random.Random(1)
    for _ in range(500):
        drawn = draw_settings(rng, check_settings(), False, False)
        for setting in (*drawn.options, *drawn.wizkit):
            assert text.setting(setting) == setting


def test_known_crashes_and_real_settings_are_whole(game_words):
    for path in CRASHES:
        reproducer = json.loads(path.read_text())
        crash = {name: reproducer.pop(name) for name in ("signature", "detail", "backtrace")}
        report = {"attachment": {**crash, "reproducer": reproducer}}
        shown = redacted(report, game_words)
        kept = shown["attachment"].pop("detail").split("<...>")
        withheld = r"(?:id=)?0x[0-9a-f]+|\w+:\d+|<\d+,\d+>"  # an address, flags or a place
        detail = " ".join(report["attachment"].pop("detail").split())
        assert re.fullmatch(f"(?:{withheld})".join(map(re.escape, kept)), detail)
        assert shown == report
    text = PublicText()
    settings = [*DEFAULT_OPTIONS, "2 blessed +3 gray dragon scale mail", "SYMBOLS=S_pool:\\xf7"]
    assert list(map(text.setting, settings)) == settings
    assert text.setting("# Ada's own\nOPTIONS=!color") == "#\nOPTIONS=!color"
