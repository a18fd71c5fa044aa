"""A part of nle that the stand-in lacks."""

raise ImportError(
    "nlectl's stand-in for nle has no nle.dataset. Read recordings with "
    "nlectl.recordings.read_arrays, or run this program on nle itself.",
    name=__name__,
)
