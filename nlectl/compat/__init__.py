"""Runs programs that were written for nle. docs/migrating.md describes it.

`path/` holds what `nlectl run` puts on Python's path: the stand-in `nle` package, and the
start-up hook that prefers it. Nothing else imports them.
"""
