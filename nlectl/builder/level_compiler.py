"""What the build changes in NetHack's level compiler, mostly for native/tools/level_server.c."""

import re

from nlectl.artifacts.targets import Target
from nlectl.errors import BuildError

SERVER = "native/tools/level_server"

_EDITS = {
    "util/lev_main": {
        # It copies all of a level's opcodes to add one, which takes quadratic time.
        b"tmp = (_opcode *) alloc(sizeof(_opcode) * (nop + 1));": (
            b"tmp = nop & (nop - 1) ? sp->opcodes : (_opcode *) alloc(sizeof *tmp * (2 * nop + 1));"
        ),
        b"if (sp->opcodes && nop)": b"if (nop && tmp != sp->opcodes)",
        b"main(argc, argv)": b"stock_main(argc, argv)",
        b"exit(errors_encountered ?": b"return (errors_encountered ?",
        b"open(lbuf,": b"level_open(lbuf,",
        b"write(fd,": b"level_write(fd,",
    },
    "sys/share/lev_yacc": {
        # Only its first entry has state 0, so the others show how far it has ever reached.
        b"YYSTYPE yyvs[1048576];": b"YYSTYPE yyvs[1048576]; void clear_parser_stack(void) {"
        b" for (int i = 1; i < 1048576 && yyss[i]; i++) yyss[i] = 0, yyvs[i] = yyvs[0]; }",
        # nle's parser comes from bison, which finishes what it can before it reports a stray word.
        # So its lev_comp writes the level up to there, which minihack plays despite the error.
        b"goto yynewerror;": b"if ((yyn = yyrindex[yystate]) > 0 && !yycheck[yyn])"
        b" { yyn = yytable[yyn]; goto yyreduce; }",
    },
}
_PROTOTYPES = (
    b"int level_open(const char *, int, int); long level_write(int, const void *, unsigned long);\n"
)
_HEAP_FUNCTION = re.compile(r"@(malloc|realloc|strdup|free)\b(?=\()")
#: All but the parser's stack, which is too large to copy.
_GLOBAL = re.compile(r"(?m)^(@(?!yyss |yyvs )\S+ = (?:(?!external )\w+ )*global .*)(, align \d+)$")


def edit_source(name: str, source: bytes) -> bytes:
    for old, new in _EDITS.get(name, {}).items():
        source, count = re.subn(rb"\b" + re.escape(old), new, source)
        if not count:
            file = name.rpartition("/")[2]
            raise BuildError(f"the game's {file}.c no longer has `{old.decode()}`")
    return _PROTOTYPES + source


def gather_state(ir: str, target: Target) -> str:
    """Puts its globals into one section, and its allocations into the server's heap."""
    section = "__DATA,level_state" if target.system == "Darwin" else "level_state"
    return _HEAP_FUNCTION.sub(r"@level_\1", _GLOBAL.sub(rf'\1, section "{section}"\2', ir))
