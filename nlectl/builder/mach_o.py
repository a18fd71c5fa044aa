"""Reads 64-bit Mach-O files: sections, symbols, needed libraries and the code signature."""

import hashlib
import struct
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

MAGIC = b"\xcf\xfa\xed\xfe"
ARM64 = 0x0100000C

_SYMBOL_TABLE, _LOAD_LIBRARY, _SEGMENT, _SIGNATURE, _BUILD_VERSION = 0x2, 0xC, 0x19, 0x1D, 0x32
_DEBUG_BITS, _IN_SECTION, _EXTERNAL = 0xE0, 0x0E, 0x01
_OBJECT_FILE = 0x66
_LINKERS_OWN = {"__mh_dylib_header", "___dso_handle"}
_CODE_DIRECTORY, _SHA256 = 0xFADE0C02, 2


@dataclass(frozen=True)
class MachO:
    data: bytes

    @property
    def processor(self) -> int:
        return self._numbers("<I", 4)[0]

    def section(self, name: str) -> bytes:
        """A section's bytes, which are none if it is missing."""
        offset, size = self._sections.get(name, (0, 0))
        return self.data[offset : offset + size]

    def functions(self) -> list[tuple[int, str]]:
        """Addresses and names, in order. Names that begin with an L are the assembler's."""
        code = list(self._sections).index("__text") + 1
        return sorted(
            (address, name)
            for name, kind, section, address in self._symbols()
            if section == code and not kind & _DEBUG_BITS and not name.startswith(("l", "L"))
        )

    def exports(self) -> set[str]:
        public = _IN_SECTION | _EXTERNAL
        names = {name for name, kind, *_ in self._symbols() if kind == public}
        return {name.removeprefix("_") for name in names - _LINKERS_OWN}

    def object_times(self) -> set[int]:
        """When the linked objects were last changed, which the linker notes for a debugger."""
        return {time for _, kind, _, time in self._symbols() if kind == _OBJECT_FILE}

    def needed_libraries(self) -> set[str]:
        names = (at + self._numbers("<I", at + 8)[0] for at in self._commands(_LOAD_LIBRARY))
        return set(map(self._string, names))

    def minimum_version(self) -> tuple[int, ...]:
        for at in self._commands(_BUILD_VERSION):
            _, minor, major = self._numbers("<BBH", at + 12)
            return major, minor
        return ()

    def is_validly_signed(self) -> bool:
        """Whether the signature holds the hash of each page before it, as the kernel demands."""
        for at in self._commands(_SIGNATURE):
            (start,) = self._numbers("<I", at + 8)
            directory = start + self._numbers(">I", start + 16)[0]
            magic, hashes, count, limit, kind, page_bits = self._numbers(
                ">I12xI8xIIxBxB", directory
            )
            signed, page = self.data[:limit], 1 << page_bits
            expected = b"".join(
                hashlib.sha256(signed[offset : offset + page]).digest()
                for offset in range(0, limit, page)
            )
            found = self.data[directory + hashes :][: 32 * count]
            return (magic, kind, limit, found) == (_CODE_DIRECTORY, _SHA256, start, expected)
        return False

    @cached_property
    def _sections(self) -> dict[str, tuple[int, int]]:
        found = {}
        for segment in self._commands(_SEGMENT):
            for index in range(self._numbers("<I", segment + 64)[0]):
                at = segment + 72 + 80 * index
                size, offset = self._numbers("<QI", at + 40)
                found[self.data[at : at + 16].rstrip(b"\0").decode()] = offset, size
        return found

    def _symbols(self) -> Iterator[tuple[str, int, int, int]]:
        for at in self._commands(_SYMBOL_TABLE):
            start, count, strings = self._numbers("<III", at + 8)
            table = self.data[start : start + 16 * count]
            for name, kind, section, address in struct.iter_unpack("<IBB2xQ", table):
                yield self._string(strings + name), kind, section, address

    def _commands(self, wanted: int) -> Iterator[int]:
        position = 32
        for _ in range(self._numbers("<I", 16)[0]):
            kind, size = self._numbers("<II", position)
            if kind == wanted:
                yield position
            position += size

    def _numbers(self, layout: str, position: int) -> tuple[int, ...]:
        return struct.unpack_from(layout, self.data, position)

    def _string(self, position: int) -> str:
        return self.data[position : self.data.index(0, position)].decode()
