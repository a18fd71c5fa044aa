"""A game's screen, as a command prints it."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from nlectl.engine.observations import Observation


def screen_text(screen: "Observation") -> str:
    """In colour on a terminal. NO_COLOR and FORCE_COLOR overrule that."""
    from rich.console import Console

    from nlectl.screen.ansi import to_ansi, to_text

    console = Console()
    if console.color_system and not console.no_color:
        return to_ansi(screen["tty_chars"], screen["tty_colors"])
    return to_text(screen["tty_chars"])
