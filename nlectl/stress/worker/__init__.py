"""The process that plays a campaign's games, on nlectl or on nle.

With `--python` it runs on an interpreter that has no nlectl and may be as old as 3.7. So all but
on_nlectl.py keep to that version, and to the standard library and modules that say the same.
"""
