"""The default settings and observations. This needs neither numpy nor the library."""


class Fallback(str):
    """A character that nobody chose, so the options may name another."""

    __slots__ = ()


#: nle's options.
DEFAULT_OPTIONS = tuple(
    "autopickup,color,disclose:+i +a +v +g +c +o,mention_walls,nobones,nocmdassist,nolegacy,"
    "nosparkle,pickup_burden:unencumbered,pickup_types:$?!/,runmode:teleport,showexp,showscore,"
    "time".split(",")
)
DEFAULT_CHARACTER = "mon-hum-neu-mal"
UNCHOSEN_CHARACTER = Fallback(DEFAULT_CHARACTER)
DEFAULT_STACK_SIZE = 1 << 20
DEFAULT_HANG_BUDGET = 100_000_000

#: The observations of nle's environments.
DEFAULT_ENV_KEYS = tuple(
    "glyphs chars colors specials blstats message inv_glyphs inv_strs inv_letters inv_oclasses "
    "screen_descriptions tty_chars tty_colors tty_cursor".split()
)
