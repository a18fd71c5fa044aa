"""Keys by name, and nle's action sets in nle's order. Any member can go to `Game.step`.

`tables.commands()` has the game's own list of commands, with what each one does.
"""

from enum import IntEnum
from typing import Any

from nlectl.errors import ActionError

__all__ = [
    "ACTIONS",
    "NON_RL_ACTIONS",
    "TASK_ACTIONS",
    "USEFUL_ACTIONS",
    "Command",
    "CompassDirection",
    "CompassDirectionLonger",
    "MiscAction",
    "MiscDirection",
    "TextCharacters",
    "UnsafeActions",
    "WizardCommand",
    "control",
    "meta",
]


def control(letter: str) -> int:
    return ord(letter) & 0x1F


def meta(letter: str) -> int:
    return ord(letter) | 0x80


def key_bytes(keys: str | bytes) -> bytes:
    """Each character is the key with its code, so that `"\\xf0"` is Meta-p."""
    if isinstance(keys, bytes | bytearray):
        return bytes(keys)
    if not isinstance(keys, str):
        raise ActionError(f"send takes text or bytes, not {keys!r:.60}", "step takes one number.")
    try:
        return keys.encode("latin-1")
    except UnicodeEncodeError as error:
        raise ActionError(f"{keys[error.start]!r} is not a key: its code is past 255") from error


def _keys(name: str, table: str) -> Any:
    """An IntEnum from entries such as `EAT=e`, `KICK=C-d`, `PRAY=M-p` and `SPACE=0x20`."""

    def code(key: str) -> int:
        if len(key) == 1:
            return ord(key)
        return int(key, 16) if key[0] == "0" else {"C": control, "M": meta}[key[0]](key[2])

    entries = (entry.split("=", 1) for entry in table.split())
    members = {member: code(key) for member, key in entries}
    return IntEnum(name, members, module=__name__)


CompassDirection = _keys("CompassDirection", "N=k E=l S=j W=h NE=u SE=n SW=b NW=y")
CompassDirectionLonger = _keys("CompassDirectionLonger", "N=K E=L S=J W=H NE=U SE=N SW=B NW=Y")
MiscDirection = _keys("MiscDirection", "UP=< DOWN=> WAIT=.")
MiscAction = _keys("MiscAction", "MORE=C-m")
Command = _keys(
    "Command",
    r"""
    EXTCMD=# EXTLIST=M-? ADJUST=M-a ANNOTATE=M-A APPLY=a ATTRIBUTES=C-x AUTOPICKUP=@ CALL=C CAST=Z
    CHAT=M-c CLOSE=c CONDUCT=M-C DIP=M-d DROP=d DROPTYPE=D EAT=e ENGRAVE=E ENHANCE=M-e ESC=C-[
    FIGHT=F FIRE=f FORCE=M-f GLANCE=; HISTORY=V INVENTORY=i INVENTTYPE=I INVOKE=M-i JUMP=M-j
    KICK=C-d KNOWN=\ KNOWNCLASS=` LOOK=: LOOT=M-l MONSTER=M-m MOVE=m MOVEFAR=M OFFER=M-o OPEN=o
    OPTIONS=O OVERVIEW=C-o PAY=p PICKUP=, PRAY=M-p PUTON=P QUAFF=q QUIT=M-q QUIVER=Q READ=r
    REDRAW=C-r REMOVE=R RIDE=M-R RUB=M-r RUSH=g RUSH2=G SAVE=S SEARCH=s SEEALL=* SEEAMULET="
    SEEARMOR=[ SEEGOLD=$ SEERINGS== SEESPELLS=+ SEETOOLS=( SEETRAP=^ SEEWEAPON=) SHELL=! SIT=M-s
    SWAP=x TAKEOFF=T TAKEOFFALL=A TELEPORT=C-t THROW=t TIP=M-T TRAVEL=_ TURN=M-t TWOWEAPON=X
    UNTRAP=M-u VERSION=M-v VERSIONSHORT=v WEAR=W WHATDOES=& WHATIS=/ WIELD=w WIPE=M-w ZAP=z
    """,
)
TextCharacters = _keys(
    "TextCharacters",
    "PLUS=+ MINUS=- SPACE=0x20 APOS=' QUOTE=\" "
    + " ".join(f"NUM_{digit}={digit}" for digit in range(10))
    + " DOLLAR=$",
)
WizardCommand = _keys(
    "WizardCommand",
    "WIZDETECT=C-e WIZGENESIS=C-g WIZIDENTIFY=C-i WIZLEVELPORT=C-v WIZMAP=C-f WIZWHERE=C-o "
    "WIZWISH=C-w",
)
UnsafeActions = _keys("UnsafeActions", "HELP=? PREVMSG=C-p")

_MOVES = (*CompassDirection, *CompassDirectionLonger, *MiscDirection)

#: NetHackChallenge's 121 actions. Three keys occur twice.
ACTIONS: tuple[IntEnum, ...] = (*_MOVES, *MiscAction, *Command, *TextCharacters)

#: Commands that are of no use to an agent.
NON_RL_ACTIONS: tuple[IntEnum, ...] = tuple(
    Command[name]
    for name in "ANNOTATE AUTOPICKUP CONDUCT EXTCMD EXTLIST GLANCE HISTORY KNOWN KNOWNCLASS "
    "OPTIONS OVERVIEW TELEPORT QUIT REDRAW SAVE SEEALL TRAVEL VERSION WHATDOES WHATIS".split()
)
_TYPED = tuple(TextCharacters[name] for name in ("PLUS", "QUOTE", "DOLLAR", "SPACE"))

#: NetHack-v0's 86 actions.
USEFUL_ACTIONS: tuple[IntEnum, ...] = (
    *_MOVES,
    *MiscAction,
    *(command for command in Command if command not in (*NON_RL_ACTIONS, *_TYPED)),
    *_TYPED,
)

#: The 23 actions of the other tasks.
TASK_ACTIONS: tuple[IntEnum, ...] = (
    *MiscAction,
    *_MOVES,
    *(Command[name] for name in ("KICK", "EAT", "SEARCH")),
)
