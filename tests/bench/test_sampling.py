from nlectl.bench import sampling

CALLGRIND = """\
ob=/lib/game.so
fn=rn2
0x10 64 5
cfn=RND
calls=5 0x90 40
0x18 66 900
0x1d 66 5

fn=rn2'2
0x10 64 3

ob=/lib/libc.so
0x10 0 70
"""


def test_only_the_librarys_own_instructions_are_counted():
    rows = iter(CALLGRIND.splitlines(keepends=True))
    assert sampling._read_callgrind(rows, "/lib/game.so") == {0x10: 8, 0x1D: 5}


def test_block_numbers_are_read_as_llvm_writes_them():
    assert [*map(sampling._block_number, (0, 2, 62, 192, 194))] == [0, 1, 31, 32, 33]


def test_a_wrapped_function_is_counted_under_the_name_that_it_is_linked_by():
    assert sampling._linked_name("mon", "mfndpos") == "stock_mfndpos"
    assert sampling._linked_name("mon", "movemon") == "movemon"
