"""Says what outside text may go into a report. Whatever no rule here accepts is withheld.

Text is judged a word at a time, where a word is all that lies between spaces. So a URL, an address
or a path is never taken apart into pieces that would each pass.
"""

import os
import pwd
import re
import socket
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from itertools import groupby, pairwise

from nlectl.report.vocabulary import TECHNICAL_WORDS, WORDS
from nlectl.stress.drawn_options import drawn_words

WITHHELD, PATH = "<...>", "<path>"
_PLACEHOLDERS = (WITHHELD, PATH, "<user>", "<host>", "<secret>")

_LONGEST_WORD = 300
_LONGEST_MESSAGE = 20_000
_PUNCTUATED = re.compile(r"([(\[{'\"`#]*)(.*?)([)\]}'\"`,.:;!?]*)")
_FOUR_NUMBERS = re.compile(r"\d+(\.\d+){3}")  # an IP address, unless a version is expected
_RELEASE = r"\d{1,4}(?:\.\d{1,4}){1,2}"

#: A name as a programmer writes it: words in one case or in CamelCase, which a random key is not.
_CAMEL_CASE = r"[a-z]{0,12}(?:[A-Z]{1,4}[a-z]{2,12}){1,5}|[a-z]{1,12}[A-Z]{1,3}|[A-Z][a-z]"
_LETTERS = rf"(?:[a-z]{{1,20}}|[A-Z]{{1,12}}|{_CAMEL_CASE})"
_PART = rf"{_LETTERS}(?:\d{{1,3}}(?:[a-z]{{1,12}}\d{{0,2}})?)?"
_NAME = rf"_{{0,2}}{_PART}(?:_{{1,2}}(?:{_PART}|\d{{1,3}})){{0,5}}_{{0,2}}"
_HYPHENATED = rf"{_NAME}(?:-(?:{_NAME}|\d{{1,3}})){{0,5}}"
_SOURCE_FILE = rf"(?:\.?{_HYPHENATED}/){{0,5}}\.?{_HYPHENATED}(?:\.{_NAME})?"
_LIBRARY_TAG = r"(?:\+\+|-?[\d.]{1,5}m?)?(?:-[0-9a-f]{8})?"  # a wheel's copy has a hash
_SHARED_LIBRARY = rf"lib{_NAME}{_LIBRARY_TAG}\.(?:so(?:\.\d{{1,4}}){{0,3}}|dylib)"
_SYSTEM_FOLDER = r"(?:/usr(?:/local)?)?/lib(?:64)?(?:/(?:x86_64|aarch64)-linux-gnu)?"
_UNITS = ("bytes", "turns")
_NOT_PATHS = ("i/o", "input/output", "driver/library")
_ARTIFACT_FILES = ("dlb", "lev_comp", "lines", "manifest.json", "nhdat", "symbols")

#: After these words, Python and the loader name a module, an attribute or a symbol.
_BEFORE_A_NAME = re.compile(
    r"(?:(?:module named|import name|import name \S+ from|module|no attribute"
    r"|NameError: name|keyword argument) '"
    r"|(?:undefined symbol|Symbol not found): .)$"
)
_IN_A_PACKAGE = rf"(?:gym|gymnasium|minihack|nle|np|numpy|torch)(?:\.{_NAME}){{1,7}}"
#: Known words can still spell a host, as `gpu01` and `api.test.io` do, or a telephone number.
_LIKE_AN_ADDRESS = re.compile(
    r"\w\.(?!(?:c|h|py|so|x)$)[A-Za-z]|\d{3}[-_]\d{3}|\d[-_]\d+[-_]\d"
    r"|[A-Za-z]-?(?!(?:[0238]|1[016]|32|64|86|128)$)\d+$"
)
_SYMBOL = rf"(?:_?Py)?{_NAME}(?:\.{_NAME}){{0,7}}|_?_Z[NTSK\d]\w{{1,200}}"

#: Between the separators of `OPTIONS=!color`, `pickup_types:$?!/`, `+2` or `S_pool:\xf7`.
_SETTING_PIECE = re.compile(
    rf"[!\"'(*.^]*{_NAME}(?:['-]{_NAME}){{0,3}}[\"').*!?]*"
    r"|[-+(]?\d{1,4}[%)]?|\\x?\w{1,3}|[!-/:-@[-`{-~]*\w?[!-/:-@[-`{-~]*",
    re.ASCII,
)

_DRAWN_WORDS = drawn_words()

_SECRET_VARIABLE = re.compile(r"TOKEN|SECRET|PASS|CREDENTIAL|AUTH|KEY|_PAT$", re.IGNORECASE)
_SHORTEST_SECRET, _SHORTEST_VALUE = 6, 8


class PublicText:
    """Each method is the rule for one kind of text, and returns the part of it that may pass."""

    def __init__(self, game_words: frozenset[str] = frozenset()) -> None:
        self._game_words = WORDS | game_words
        self._own = _own_names()

    def message(self, text: str) -> str:
        """An error: known words, small numbers, and the names of libraries, modules and symbols."""
        return self._sentence(text, WORDS)

    def game_message(self, text: str) -> str:
        """The same, with NetHack's words too."""
        return self._sentence(text, self._game_words)

    def label(self, text: str) -> str:
        """What a system, a program or a device calls itself."""
        if text.startswith("failed: "):
            return self.message(text)
        return _joined([_inside_punctuation(word, _label_word) for word in self._words(text)])

    def version(self, text: str) -> str:
        """As a package, a library or a kernel is numbered, which may be with four numbers."""
        return _version(self._hide_own(text))

    def name(self, text: str) -> str:
        """Of a package or a task."""
        return self._shaped(_HYPHENATED, text)

    def compiler_flag(self, text: str) -> str:
        return self._shaped(rf"-{_HYPHENATED}(?:=(?:\.|{_HYPHENATED}(?:,{_HYPHENATED})*))?", text)

    def argument(self, text: str) -> str:
        """A word of a campaign's command line, such as `--levels`, `10-12,mines:7` or `5/8`."""
        pieces = re.split("[-,:]", self._hide_own(text).lower())
        known = self._game_words | {""}
        number = re.compile(r"\d{1,20}([./]\d+)?[smh]?")
        fits = all(piece in known or number.fullmatch(piece) for piece in pieces)
        return text if fits and len(text) <= _LONGEST_WORD and "::" not in text else WITHHELD

    def source_file(self, text: str) -> str:
        """A path within NetHack's source or an artifact."""
        return self._shaped(_SOURCE_FILE, text)

    def frame(self, text: str) -> str:
        """A line of a folded backtrace."""
        call = re.fullmatch(r"(\S+)( x \d{1,7})?(?: (.*?)(:\d{1,6})?)?", text[:_LONGEST_WORD])
        if not call:
            return WITHHELD
        function, repeats, file, line = call.groups("")
        if not re.match(
            r"(?:nethack|native|musl|src|win|sys|include)/|(?:libnethack|libc)?$", file
        ):
            file_name = self._shaped(rf"{_NAME}\.(?:c|cc|cpp|h)", file.rpartition("/")[2])
            file = f"{PATH}/{file_name}" if "/" in file else file_name
        elif file:
            file = self.source_file(file)
        return f"{self._function(function)}{repeats} {file}{line}".rstrip()

    def signature(self, text: str) -> str:
        kind, found, function = text.rpartition(" in ")
        if found and " " not in function:
            return f"{self.game_message(kind)} in {self._function(function)}"
        return self.game_message(text)

    def setting(self, text: str) -> str:
        """Options, wishes or a name. They make the game, so any plain word passes, as keys do."""
        text = re.sub(r"(?m)^[ \t]*#.*", "#", text)  # a comment changes nothing
        return re.sub(r"[^\s,]+", lambda item: _setting_item(item[0]), self._hide_own(text))

    def _sentence(self, text: str, known: frozenset[str]) -> str:
        passed: list[str] = []
        for word, following in pairwise([*self._words(text), ""]):
            is_count = following in _UNITS or passed[-1:] == ["turn"]
            if is_count and re.fullmatch(r"[0-9,]{1,13}", word):
                passed.append(word)
                continue
            is_named = bool(_BEFORE_A_NAME.search(" ".join([*passed[-4:], word[0]])))
            rule = partial(_message_word, known=known, is_named=is_named)
            passed.append(_inside_punctuation(word, rule))
        return _joined(passed)

    def _function(self, text: str) -> str:
        if _is_known(hidden := self._hide_own(text), self._game_words):
            return hidden
        return self._shaped(rf"{_NAME}(?:::~?{_NAME})*(?:\.[a-z]+\.\d+)*|\+0x[0-9a-f]{{1,8}}", text)

    def _shaped(self, pattern: str, text: str) -> str:
        fits = len(text) <= _LONGEST_WORD and re.fullmatch(pattern, self._hide_own(text), re.ASCII)
        return text if fits else WITHHELD

    def _words(self, text: str) -> list[str]:
        return self._hide_own(text)[:_LONGEST_MESSAGE].split()

    def _hide_own(self, text: str) -> str:
        for own, placeholder in self._own:
            if own in text:
                whole = rf"(?<![A-Za-z0-9<]){re.escape(own)}(?![A-Za-z0-9])"
                text = re.sub(whole, placeholder, text)
        return text


def _inside_punctuation(word: str, rule: Callable[[str], str]) -> str:
    parts = _PUNCTUATED.fullmatch(word) if len(word) <= _LONGEST_WORD else None
    if not parts:
        return WITHHELD
    before, inside, after = parts.groups()
    if inside in _PLACEHOLDERS or re.fullmatch("[-+*%&|@=!<>]{0,2}", inside):
        return word
    return before + rule(inside) + after


def _joined(words: list[str]) -> str:
    runs = ([word] if word == WITHHELD else list(run) for word, run in groupby(words))
    return " ".join(word for run in runs for word in run)


def _message_word(word: str, known: frozenset[str], is_named: bool) -> str:
    if "/" in word:
        return word if word.lower() in _NOT_PATHS else _path(word)
    if re.fullmatch(rf"{_SHARED_LIBRARY}|{_IN_A_PACKAGE}|0x[0-9a-f]{{1,2}}", word, re.ASCII):
        return word
    if is_named and re.fullmatch(_SYMBOL, word, re.ASCII):
        return word
    return word if _is_known(word, known) else WITHHELD


def _is_known(word: str, known: frozenset[str]) -> bool:
    """Known words and small numbers, joined as in `x86_64` or `GLIBCXX_3.4.29`."""
    if not re.fullmatch(r"[\w.'+=<>()-]{1,60}", word, re.ASCII) or _FOUR_NUMBERS.search(word):
        return False
    numbers = re.findall(r"\d+", word)
    return (
        len(numbers) <= 4
        and not _LIKE_AN_ADDRESS.search(word)
        and all(len(number) <= 4 for number in numbers)
        and all(_is_known_run(run, known) for run in re.findall("[A-Za-z]+", word))
    )


def _is_known_run(letters: str, known: frozenset[str]) -> bool:
    humps = re.findall("[A-Z][a-z]{2,}|[A-Z]{2,}(?![a-z])", letters)  # as in JSONDecodeError
    is_camel_case = "".join(humps) == letters and all(hump.lower() in known for hump in humps)
    return is_camel_case or letters.lower() in known


def _path(word: str) -> str:
    """Its folders are withheld, but for the system's own: it matters whose library was loaded."""
    folder, _, name = word.rpartition("/")
    plain = re.sub(r"\.cpython-\d+[mt]?-(?:x86_64-linux-gnu|aarch64-linux-gnu|darwin)", "", name)
    is_module = plain.endswith((".so", ".py")) and _is_known(plain, WORDS)
    if not (is_module or name in _ARTIFACT_FILES or re.fullmatch(_SHARED_LIBRARY, name, re.ASCII)):
        return PATH
    return word if re.fullmatch(_SYSTEM_FOLDER, folder) else f"{PATH}/{name}"


def _label_word(word: str) -> str:
    if re.fullmatch(_SHARED_LIBRARY, word, re.ASCII):
        return word
    return WITHHELD if _FOUR_NUMBERS.search(word) else _version(word)


def _version(word: str) -> str:
    pieces = re.split(r"[-._+~/()!]", word)
    if len(word) <= 80 and len(pieces) <= 16 and all(map(_is_model, pieces)):
        return word
    release = re.match(rf"{_RELEASE}[-+]", word, re.ASCII)
    return release[0] + WITHHELD if release else WITHHELD


def _is_model(piece: str) -> bool:
    """Such as `cu118`, `8375C`, `py39h06a4308` with conda's hash, or a short commit."""
    piece = re.sub(r"h[0-9a-f]{7}$|^(?:g|git)?[0-9a-f]{7,9}$", "", piece)
    runs = re.findall(r"[A-Za-z]+|[0-9]+", piece)
    unknown = [run for run in runs if run.isalpha() and run.lower() not in WORDS]
    return (
        "".join(runs) == piece
        and len(runs) <= 5
        and all(len(run) <= 8 for run in runs if run.isdigit())
        and sum(map(len, unknown)) <= (3 if len(runs) > 1 else 1)
    )


def _setting_item(item: str) -> str:
    if item in _DRAWN_WORDS:
        return item
    if len(item) > _LONGEST_WORD or item.count(":") > 2 or "::" in item or "://" in item:
        return WITHHELD
    return "".join(
        piece if piece in _PLACEHOLDERS or _SETTING_PIECE.fullmatch(piece) else WITHHELD
        for piece in re.split("([:=])", item)
    )


def _own_names() -> list[tuple[str, str]]:
    """What is private to this user, with its placeholder. A rule for names would let it pass."""
    users = {os.environ.get(name, "") for name in ("USER", "LOGNAME", "USERNAME", "SUDO_USER")}
    with suppress(KeyError):
        users.add(pwd.getpwuid(os.getuid()).pw_name)
    hosts = {socket.gethostname(), socket.gethostname().partition(".")[0]}
    own = {value: "<secret>" for name, value in os.environ.items() if _is_private(name, value)}
    own |= dict.fromkeys(hosts - TECHNICAL_WORDS, "<host>")
    own |= dict.fromkeys(users - TECHNICAL_WORDS, "<user>")
    return sorted((item for item in own.items() if item[0]), key=lambda item: -len(item[0]))


def _is_private(variable: str, value: str) -> bool:
    if _SECRET_VARIABLE.search(variable) and value not in WORDS:
        return len(value) >= _SHORTEST_SECRET
    # Paths have their own rule, and images set variables to the versions that they hold.
    return len(value) >= _SHORTEST_VALUE and "/" not in value and _version(value) != value
