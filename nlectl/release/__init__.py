"""Makes nlectl's packages from a checkout. It is in the sdist, and in no wheel."""
