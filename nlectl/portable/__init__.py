"""The code that also runs in another interpreter, which may be Python 3.7 and has no nlectl.

`nlectl stress --against nle --python PATH` and `nlectl env-report --python PATH` start that
interpreter on the scripts here, because an old nle cannot be installed beside nlectl. So this
folder keeps to Python 3.7 and imports only the standard library, nle and `nlectl.errors`, which
follows the same rules. tests/portable runs it on a real Python 3.7.
"""
