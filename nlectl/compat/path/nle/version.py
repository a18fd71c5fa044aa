"""The release of nle that this package stands in for."""

__version__ = "1.3.0"
