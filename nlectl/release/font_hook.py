"""A hatchling hook that draws the characters of nlectl's pictures, in Cascadia Mono.

The font's package and a rasteriser would take 14 MB of every installation.
nlectl/screen/picture.py reads the result.
"""

import io
import os
import tempfile
from pathlib import Path
from typing import Any

import freetype
import pymupdf_fonts
from hatchling.builders.hooks.plugin.interface import BuildHookInterface

_FOLDER = "nlectl/screen/font"
_HEIGHT, _WIDTH, _SIZE, _BASELINE = 18, 9, 15, 14
_COPYRIGHT, _LICENCE = 0, 13  # among a font's names


class FontHook(BuildHookInterface[Any]):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        face = freetype.Face(io.BytesIO(pymupdf_fonts.myfont("cascadia")))
        face.set_pixel_sizes(0, _SIZE)
        # Code 0 stands for every character that the font lacks.
        glyphs = {code: index for code, index in face.get_chars() if index} | {0: 0}
        cells = (code.to_bytes(4, "little") + _draw(face, glyphs[code]) for code in sorted(glyphs))
        # Python imports the checkout itself in an editable install, or if it starts there.
        self._scratch = tempfile.TemporaryDirectory()
        folder = Path(self.root, _FOLDER)
        if not os.access(folder if folder.exists() else folder.parent, os.W_OK):
            folder = Path(self._scratch.name)
        folder.mkdir(exist_ok=True)
        (folder / "cells").write_bytes(b"".join(cells))
        (folder / "LICENSE").write_text(_licence(face), "utf-8")
        build_data["force_include"][str(folder)] = _FOLDER

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        self._scratch.cleanup()


def _draw(face: Any, index: int) -> bytes:
    """How much of each of a cell's pixels the glyph covers."""
    face.load_glyph(index, freetype.FT_LOAD_RENDER)
    bitmap, cell = face.glyph.bitmap, bytearray(_HEIGHT * _WIDTH)
    for place, coverage in enumerate(bitmap.buffer):
        row, column = divmod(place, bitmap.pitch)
        y, x = row + _BASELINE - face.glyph.bitmap_top, column + face.glyph.bitmap_left
        if 0 <= y < _HEIGHT and 0 <= x < _WIDTH and column < bitmap.width:
            cell[y * _WIDTH + x] = coverage
    return bytes(cell)


def _licence(face: Any) -> str:
    names = {name.name_id: name for name in map(face.get_sfnt_name, range(face.sfnt_name_count))}
    return "".join(f"{names[n].string.decode('utf-16-be')}\n\n" for n in (_COPYRIGHT, _LICENCE))
