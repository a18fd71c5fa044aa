"""A part of nle that the stand-in lacks."""

raise ImportError(
    "nlectl's stand-in for nle has no nle.scripts. "
    "Use nlectl play, nlectl replay, nlectl env-report or nlectl bench.",
    name=__name__,
)
