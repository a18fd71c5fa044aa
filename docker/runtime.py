"""Makes the runtime image from this checkout: nlectl, its dependencies and a built library."""

import argparse
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from nlectl.artifacts.targets import TARGETS
from nlectl.builder.cache import ensure_built
from nlectl.builder.container import pins
from nlectl.builder.container.hints import NO_DOCKER
from nlectl.builder.container.runner import docker_runner
from nlectl.catalogue.package import fetch_package
from nlectl.errors import NlectlError
from nlectl.progress import Progress, progress_bar

CHECKOUT = Path(__file__).resolve().parents[1]
TARGET_FOR = {"amd64": TARGETS["focal"], "arm64": TARGETS["linux-arm64"]}
PIP = (sys.executable, "-m", "pip", "--quiet")


def make_runtime_image(tag: str, base_image: str | None, progress: Progress) -> None:
    runner = docker_runner(TARGETS["focal"], base_image, progress)
    from nlectl.builder.container import image  # it imports the SDK, which is there by now

    architecture = runner.base.architecture
    with tempfile.TemporaryDirectory() as wheels, tempfile.TemporaryDirectory() as scratch:
        context = Path(scratch)
        packages = image.unpack_python(architecture, context / "python", progress)
        artifact = ensure_built(TARGET_FOR[architecture], runner=runner, progress=progress)
        shutil.copytree(artifact.folder, context / "library")
        shutil.copyfile(fetch_package(progress), context / "minihack.tar.gz")
        (context / "work").mkdir()

        progress("Installing nlectl", 0, 1)
        subprocess.run([*PIP, "wheel", "--no-deps", "--wheel-dir", wheels, CHECKOUT], check=True)
        install = [*PIP, "install", "--upgrade", "--no-warn-conflicts", "--target", str(packages)]
        subprocess.run(
            [*install, *pins.pip_flags(architecture), *Path(wheels).iterdir()], check=True
        )
        progress("Installing nlectl", 1, 1)

        progress("Making the runtime image", 0, 1)
        dockerfile = CHECKOUT / "docker/runtime.Dockerfile"
        image.make_image(runner.client, runner.base, dockerfile, context, tag, lambda line: None)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tag", default="nlectl")
    parser.add_argument("--base-image", help="a mirror or a stand-in for the pinned Ubuntu 20.04")
    arguments = parser.parse_args()
    try:
        with progress_bar() as progress:
            make_runtime_image(arguments.tag, arguments.base_image, progress)
    except NlectlError as error:
        # --no-docker is no way to an image.
        sys.exit(f"error: {error}".replace(f"\n{NO_DOCKER}", ""))
    except (OSError, subprocess.CalledProcessError) as error:
        sys.exit(f"error: {error}")
    print(arguments.tag)


if __name__ == "__main__":
    main()
