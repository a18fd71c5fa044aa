"""The words that say nothing about a user, so that a report may repeat them. All are lower case."""

import builtins
import errno
import os
import re
import signal
import sys
from contextlib import suppress
from pathlib import Path

#: What error messages are made of: Python's, the loader's, those of the packages below, and ours.
_ERRORS = """
a abi able about above access accessible accessing advice affected after again against alias all
allocate already also always an and another answer any api apis appears architecture are arg
argument arguments array as asked assertion at attempt attempted attribute available avoid backend
bad base be because been before begin behavior being below between binary block both break broken
bug build building built but by byte bytes c cache call callable called can cannot cause caused
change changed changes char character check checked checksum circular class code codec column
command communicate compatibility compatible compile compiled configuration connect connection
contain contains continuation control convert copy core correct correctly could couldn crash crashed
crashes current currently daemon damaged data decode default defined definition deleted delimiter
denied denies dependencies dependency deprecated deprecation described details detected device
different dir directory disabled dlopen do does doesn don double downgrade downgrading driver dtype
due during dylib dynamic each easiest either elf else empty enclosed encode encoding end engine
entry env environment errno error exception executable execute exist existing exit exited expected
expecting extension extensions external extra fail failed failing failure false fatal fault field
file files find finish first flag float folder following for format found from fromhex function game
get given go going got guidance has hash have header here hex hexadecimal hold holds how i id if
image implemented import important imported importing in incompatibility incompatible incorrect
index indicate info init initialization initialize initialized install installation installed
instead int integer interface internal interpreter into invalid is isn issue it item its json keep
key keys keyword killed known larger later latest least leave length level libraries library like
likely limit line list listed load loaded loading local location longer lost mac mach machine made
main make manifest many map match matches matching may memory message method minimum mismatch
missing mode modified module modules more most mounted must name named names namespace need needed
needs network new newer no noexec non none not note notes null number o object of off ok old older
on once one only open operand operation option options or order original other our out output own
package packages parameter parse partially passwd path per permission platform play played please
points position positional possible present probably problem process profile program properly
property provided put quotes raised ran range re read reads reason rebuild recent record records
reference refused register registered reinstall release remote removed replaced replayed report
reproduce reproducer require required requirement requires resolve response restore result return
returned row run running runs runtime s same search see seed segment set setting settings setup
several shared should simply size so solution some source space specified stack start state static
status steps still stock stopped str stream string subscriptable such support supported supports
sure symbol symbols syntax system t take takes teleport test text than that the their them then
there these they this timed timeout times to too top tried troubleshooting true try tuple two type
types unable unavailable undefined unexpected unknown unrecognized unset unsupported unterminated
until up update upgrade usable use used user users uses using valid value variable version versions
via visible want warning was we were what when where whether which while whole why will with within
without wizard wizkit work worker would write wrong x yet you your
"""
_SOFTWARE = """
aarch accelerate aicrowd alloc amd anaconda apptainer arm attrs bionic blas bz cffi clang
cloudpickle cmake comp compute conda containerd cp cpu cpython crypto cu cublas cuda cudart cudnn
curses cxx cxxabi cython darwin debian debug defaults dev dirty dist distutils dlb docker dockerd
elfclass envs focal forge free gcc generic gfortran git glibc glibcxx gnu gnueabihf gpu graalvm gym
gymnasium gz intel iomp jax kubepods kubernetes lapack ld lev libc libnethack libs libsystem license
lines linux llvm lxc macos macosx magma manylinux minigrid minihack mkl monsters mps multiarray musl
nccl ndarray nethack nhdat nightly nle nlectl nogil nomkl notice noxft nspawn numpy nv nvcc nvidia
nvml objects oci omp openblas openmp openssl os pickle pillow pip pkg podman post preload py pybind
pyh pynethack pypi pypy pyston python pytorch ray rc resources rocm rogueopts scipy setuptools
sitter sm smi soumith systemd tar tbb tensorflow tiles tls torch torchaudio torchvision tree triton
txt typer typing ubsan ubuntu ufunc umath utf venv wheel xcode xpu zig ziglang
"""
#: How nlectl describes a crash and a campaign, which a report repeats even without a library.
_CRASHES = """
aborted across addition allocated arithmetic ask asking behaviour beside bigroom blstats bounds
builtin chars colors compare corpus coverage cursor depends descriptions detects differ divergence
division duration elsewhere ended ending endless ends frames full gave glyphs goes guided hang hero
impossible internal inv its keys leak leaks left letters loop minesend minetn misaligned misc missed
multiplication negation neither never nondeterminism nor oclasses overflow panic planes pointer
positive prompt questgoal questhome questions questlocate resets screen selected shard shift shows
shrink signed sort specials step stops strict strs subtraction trials tty turn turns v vlads whose
wizlevelport zero
"""
#: What systems, kernels, compilers, processors and GPUs call themselves.
_MACHINES = """
ada alma almalinux alpine altra amazon ampere amzn apple arch athlon atom aws azure beta blackwell
bookworm broadwell bullseye buster cachyos cascadelake centos cloud common community core cores
crosstool deb desktop dual edition eight el endeavouros enterprise epyc fc fedora forky gb gcp
geforce gen generation genoa gentoo ghz gke gold grace graphics graviton grid gtx haswell hat hbm
homebrew hpc icelake jetson kali kvm laptop leap linuxkit lowlatency lts manjaro max microsoft mig
milan mint mobile neoverse ng nixos nvl oem opensuse opteron oracle orin pcie pentium platinum plus
pop prerelease pro processor pve qemu quad quadro radeon raspi red rocky rolling rome rpi rtx ryzen
server sid silver six skylake slim sp standard stream super suse sxm tegra tesla th threadripper ti
titan tm trixie tumbleweed uek ultra virtual workstation wsl xe xeon zen
"""


def words_in(text: str) -> frozenset[str]:
    return frozenset(re.findall("[a-z]+", text.lower()))


def _pythons_words() -> frozenset[str]:
    """Its modules and builtins, and the system's names for errors and signals."""
    signals = [f"{number.name} {signal.strsignal(number)}" for number in signal.Signals]
    errors = map(os.strerror, errno.errorcode)
    return words_in(" ".join([*sys.stdlib_module_names, *dir(builtins), *signals, *errors]))


#: These stay even if they are the user's or the host's name, as `ubuntu` and `conda` often are.
TECHNICAL_WORDS = words_in(_ERRORS + _CRASHES + _SOFTWARE)
WORDS = TECHNICAL_WORDS | words_in(_MACHINES) | _pythons_words()


def words_of_the_game(library: Path) -> frozenset[str]:
    """Those in a library's strings, of which NetHack makes its panics and its causes of death."""
    with suppress(OSError):
        strings = re.findall(rb"(?<=\0)[ -~\n]{3,}(?=\0)", library.read_bytes())
        words = words_in(b" ".join(strings).decode())
        # The linker stores "jackal" only as the end of "werejackal".
        return frozenset(word[start:] for word in words for start in range(len(word)))
    return frozenset()
