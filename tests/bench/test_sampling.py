from nlectl.bench import sampling

CALLGRIND = """\
fl=./nethack/src/rnd.c
fn=rn2
0x10 64 5
0x14 64 5
cfn=RND
calls=5 0x90 40
0x18 66 900
0x1d 66 5

fn=RND'2
0x90 41 3
"""


def test_a_calls_cost_goes_to_the_function_that_was_called():
    functions = sampling._read_callgrind(iter(CALLGRIND.splitlines(keepends=True)))
    assert functions["rn2"].lines == {64: {"0x10": 5, "0x14": 5}, 66: {"0x1d": 5}}
    assert (functions["RND"].calls, functions["RND"].instructions) == (5, 3)
