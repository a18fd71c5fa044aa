"""A part of nle that the stand-in lacks."""

raise ImportError(
    "nlectl's stand-in for nle has no nle._pyconverter. "
    "nlectl.recordings.iter_arrays turns a recording into the same arrays.",
    name=__name__,
)
