"""Builds in Docker. `runner.docker_runner` is the entry point."""
