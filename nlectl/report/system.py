"""Probes of the machine: its system, limits, compilers, GPUs and Docker engine."""

import json
import mmap
import os
import platform
import pwd
import re
import resource
import shutil
import sys
from contextlib import suppress
from pathlib import Path

from nlectl.builder.container.address import ask_local_engine
from nlectl.machine import usable_cores
from nlectl.report.probe import COMMAND_SECONDS, Facts, ProbeFailed, describe, run

_LIMITS = {
    "stack": resource.RLIMIT_STACK,
    "address_space": resource.RLIMIT_AS,
    "open_files": resource.RLIMIT_NOFILE,
    "processes": resource.RLIMIT_NPROC,
    "core_file": resource.RLIMIT_CORE,
}
_KERNEL_LIMITS = {
    "cgroup_memory": "/sys/fs/cgroup/memory.max",
    "cgroup_cpu": "/sys/fs/cgroup/cpu.max",
    "max_map_count": "/proc/sys/vm/max_map_count",
    "overcommit_memory": "/proc/sys/vm/overcommit_memory",
}
_CONTAINER_FILES = {
    "/.dockerenv": "Docker",
    "/run/.containerenv": "Podman",
    "/.singularity.d": "Apptainer",
}


def machine() -> Facts:
    return {
        **(_mac() if sys.platform == "darwin" else _linux()),
        "kernel": f"{platform.system()} {platform.release()}",
        "architecture": platform.machine(),
        "cores": f"{usable_cores()} usable of {os.cpu_count()}",
        "memory": f"{os.sysconf('SC_PHYS_PAGES') * mmap.PAGESIZE / 2**30:.1f} GiB",
        "page_size": mmap.PAGESIZE,
        "container": _container(),
        "passwd_entry": _has_passwd_entry(),
        "variables_set": sorted(
            name for name in os.environ if re.fullmatch("NLECTL_.*|ROGUEOPTS|LD_PRELOAD", name)
        ),
    }


def limits() -> Facts:
    soft = {name: resource.getrlimit(limit)[0] for name, limit in _LIMITS.items()}
    return {
        **{name: "unlimited" if n == resource.RLIM_INFINITY else n for name, n in soft.items()},
        **{name: text for name, path in _KERNEL_LIMITS.items() if (text := _read(path))},
    }


def gcc() -> Facts:
    return {"gcc": _search_output(["gcc", "--version"], r"(.+)")}


def cmake() -> Facts:
    return {"cmake": _search_output(["cmake", "--version"], r"version (.+)")}


def gpus() -> Facts:
    query = ["nvidia-smi", "--query-gpu=driver_version,name", "--format=csv,noheader"]
    rows = (
        re.findall(r"^([\d.]+), (.+)", run(query), re.MULTILINE) if shutil.which(query[0]) else []
    )
    return {"models": [name for _, name in rows], "driver": rows[0][0] if rows else None}


def cuda() -> Facts:
    return {"cuda_runtime": _search_output(["nvcc", "--version"], r"release .+ V(.+)")}


def cudnn() -> Facts:
    """The system's, and the one that CUDNN_LIBRARY names. PyTorch's own is in its section."""
    program = shutil.which("ldconfig") or "/sbin/ldconfig"
    paths = [os.environ.get("CUDNN_LIBRARY", "")]
    with suppress(ProbeFailed, OSError):
        paths += re.findall(r"=> (\S*/libcudnn\.so\S*)", run([program, "-p"]))
    names = {Path(path).resolve().name for path in paths if Path(path).is_file()}
    return {"cudnn": ", ".join(sorted(names)) or None}


def docker() -> Facts:
    try:
        answer = ask_local_engine("/version", COMMAND_SECONDS / 2)
    except FileNotFoundError:
        return {"docker_engine": None}
    if not answer:
        return {"docker_engine": "remote, so not asked"}
    about = json.loads(answer[1])
    return {"docker_engine": "{Version} (API {ApiVersion}, {Os}/{Arch})".format_map(about)}


def _linux() -> Facts:
    name = None
    with suppress(OSError):
        name = platform.freedesktop_os_release()["PRETTY_NAME"]
    model = re.search(r"^(?:model name|CPU part)\s*: (.+)", _read("/proc/cpuinfo"), re.MULTILINE)
    is_musl = any(Path("/lib").glob("ld-musl-*"))
    libc = " ".join(platform.libc_ver()).strip() or ("musl" if is_musl else None)
    return {"os": name, "libc": libc, "cpu": model and model[1]}


def _mac() -> Facts:
    return {
        "os": f"macOS {platform.mac_ver()[0]}",
        "libc": "libSystem",
        "cpu": _search_output(["sysctl", "-n", "machdep.cpu.brand_string"], r"(.+)"),
        "rosetta": _search_output(["sysctl", "-in", "sysctl.proc_translated"], r"(\d)") == "1",
    }


def _container() -> str | None:
    if "KUBERNETES_SERVICE_HOST" in os.environ:
        return "Kubernetes"
    marked = (name for path, name in _CONTAINER_FILES.items() if Path(path).exists())
    in_cgroup = re.search(r"docker|kubepods|containerd|lxc", _read("/proc/1/cgroup"))
    return next(marked, in_cgroup[0] if in_cgroup else os.environ.get("container"))  # noqa: SIM112


def _has_passwd_entry() -> bool:
    with suppress(KeyError):
        return bool(pwd.getpwuid(os.getuid()))
    return False


def _search_output(command: list[str], pattern: str) -> str | None:
    """The part of a program's output that `pattern` captures; None without the program."""
    if not shutil.which(command[0]):
        return None
    try:
        match = re.search(pattern, run(command))
    except (ProbeFailed, OSError) as error:
        return f"failed: {describe(error)}"
    return match[1].strip() if match else None


def _read(path: str) -> str:
    with suppress(OSError):
        return Path(path).read_text("utf-8", "replace").strip()
    return ""
