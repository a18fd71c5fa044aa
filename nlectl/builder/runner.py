"""The runner that builds on this machine, without Docker."""

import os
import subprocess
import sys
from pathlib import Path

from nlectl.artifacts.lookup import LOCAL_SUFFIX, cache_folder
from nlectl.builder import plan, worker
from nlectl.builder.checks import check_machine
from nlectl.builder.compiler import Compiler
from nlectl.builder.job import DEFAULT_ENVIRONMENT, Job
from nlectl.builder.packages import provide_tools
from nlectl.builder.toolchain import Toolchain
from nlectl.machine import usable_cores


class LocalRunner:
    cache_suffix = LOCAL_SUFFIX

    def run(self, job: Job) -> Path:
        check_machine()
        provide_tools(job.progress)
        folder = job.scratch / job.environment.folder_name
        if job.environment is DEFAULT_ENVIRONMENT:
            folder.mkdir()
            toolchain = Toolchain(folder, job.log, usable_cores(), job.progress)
            compiler = Compiler(toolchain, job.object_cache)
            return plan.build(job.archive, job.target, job.profile, compiler, job.changes)

        # A locale and a umask belong to a whole process.
        command = [sys.executable, "-m", worker.__name__]
        command += worker.arguments(
            job, str(job.archive), str(worker.write_changes(job)), str(folder)
        )
        places = {
            "PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path)),
            "NLECTL_CACHE_DIR": str(cache_folder()),  # the tools are there, whatever HOME is
        }
        with subprocess.Popen(
            command,
            cwd=job.scratch,
            env=os.environ | job.environment.variables | places,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
        ) as process:
            try:
                worker.follow(job, process.stdout or (), process.wait)
            finally:
                process.terminate()
        return folder / plan.ARTIFACT_FOLDER
