"""Builds in Docker. `runner.docker_runner` is the way in."""
