"""A table as plain text, which is the same in a terminal, a pipe and a pasted report."""

from collections.abc import Sequence


def aligned(rows: Sequence[Sequence[str]], text_columns: int = 1) -> list[str]:
    """A line for each row. The columns after those of text are aligned to the right."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    styles = [f"{'<' if n < text_columns else '>'}{width}" for n, width in enumerate(widths)]
    return ["  ".join(map(format, row, styles)).rstrip() for row in rows]
