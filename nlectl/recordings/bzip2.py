"""The library's bzip2 decoder, behind the interface of `bz2.BZ2Decompressor`."""

from nlectl.loader import library


class Bzip2Decompressor:
    """It gives no byte before its block has passed its checksum, and no error before such bytes."""

    def __init__(self) -> None:
        self._ffi, self._c = ffi, c = library().ffi, library().c
        if not (created := c.nlectl_create_bzip2_decoder()):
            raise MemoryError("no memory is left to decompress")
        self._native = ffi.gc(created, c.nlectl_destroy_bzip2_decoder)
        self._input, self._block = memoryview(b""), memoryview(b"")
        self._status = c.NLECTL_BZIP2_WANTS_INPUT
        self.eof = False

    @property
    def unused_data(self) -> bytes:
        """What follows the stream's end, or the damage."""
        return bytes(self._input)

    def decompress(self, data: bytes, /, max_length: int) -> bytes:
        c, output = self._c, bytearray()
        if data:
            self._input = memoryview(self.unused_data + data)
        while len(output) < max_length and (self._block or self._decode_block()):
            room = max_length - len(output)
            output += self._block[:room]
            self._block = self._block[room:]
        if self._status == c.NLECTL_BZIP2_NO_MEMORY:
            raise MemoryError("no memory is left to decompress")
        if self._status == c.NLECTL_BZIP2_DAMAGED and not output:
            raise OSError("a block is not valid, or fails its checksum")
        self.eof = self._status == c.NLECTL_BZIP2_END
        return bytes(output)

    def _decode_block(self) -> bool:
        c, ffi = self._c, self._ffi
        if self._status > c.NLECTL_BZIP2_BLOCK or not self._input:
            return False
        result = c.nlectl_decode_bzip2(self._native, ffi.from_buffer(self._input), len(self._input))
        self._status, self._input = result.status, self._input[result.used :]
        self._block = memoryview(ffi.buffer(result.output, result.size))
        return bool(self._block)
