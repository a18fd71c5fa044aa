# Every target sets up what it needs in .venv. Choose the interpreter with PYTHON=...
PYTHON ?= python3
IMAGE ?= nlectl
VENV := .venv
BIN := $(VENV)/bin
TOX := $(BIN)/tox
SIDE_BY_SIDE := $(TOX) run-parallel --parallel all --parallel-live

.PHONY: stress build check format test test-agent test-upstream test-sanitizers test-ray test-trainers
.PHONY: test-programs test-builds test-compat test-minihack test-arm64 parity-games dist image bench clean

stress: build ## The main job: build, teleport to levels 10-12, report on this machine
	$(BIN)/nlectl stress --levels 10-12
	$(BIN)/nlectl env-report

build: $(VENV)/installed
	$(BIN)/nlectl build

check: $(VENV)/installed-tox ## Lint, types and the quick tests
	$(SIDE_BY_SIDE) -- -m "not slow" $(CURDIR)/tests

format: $(VENV)/installed-tox ## Formats the Python and the C
	$(TOX) -e format

test: $(VENV)/installed-tox ## Lint, types and every test that has no target of its own below
	$(SIDE_BY_SIDE)

test-agent: $(VENV)/installed-tox ## Types and tests for the agent, with PyTorch
	$(TOX) -e agent

test-upstream: $(VENV)/installed-tox ## A slice of nle's and minihack's own suites
	$(TOX) -e upstream

test-programs: $(VENV)/installed-tox ## Published programs on the old gym and on old Gymnasium
	$(TOX) -e programs

test-sanitizers: $(VENV)/installed-tox ## The host-side C under ASan, UBSan and TSan. It needs gcc
	$(TOX) -e sanitizers

test-ray: $(VENV)/installed-tox ## stress --ray, on two nodes in a network namespace
	$(TOX) -e ray

test-trainers: $(VENV)/installed-tox ## SB3, TorchRL, PufferLib and RLlib learn. It needs g++
	$(TOX) -e trainers

test-builds: $(VENV)/installed-tox ## Adds the slow ones: each target twice in Docker, and the image
	NLECTL_TEST_ALL=1 $(TOX) -e tests -- $(CURDIR)/tests/builder $(CURDIR)/tests/stress/test_guided.py

test-compat: $(VENV)/installed-tox ## The whole of nle's and minihack's suites, and every MiniHack id
	NLECTL_TEST_ALL=1 $(TOX) -e tests,upstream,programs -- -rP $(CURDIR)/tests/compat

test-minihack: $(VENV)/installed-tox ## Whole episodes of each named task, beside minihack's
	NLECTL_TEST_ALL=1 $(TOX) -e tests -- $(CURDIR)/tests/catalogue

test-arm64: $(VENV)/installed-tox ## Linux's and the Mac's code under qemu-user. CORPUS adds games
	NLECTL_TEST_CORPUS=$(abspath $(CORPUS)) $(TOX) -e tests -- $(CURDIR)/tests/builder/test_arm64.py

parity-games: $(VENV)/installed ## Records the parity games on nle. CORPUS chooses them from a folder
	$(BIN)/python -m pip install --quiet nle==1.3.0
	$(BIN)/python tests/record_parity.py $(CORPUS)

dist: $(VENV)/installed ## The packages, in dist/. BASE_IMAGE replaces the bases, and FLAGS adds any
	$(BIN)/python -m pip install --quiet 'build>=1.2'
	$(BIN)/python -m nlectl.release $(FLAGS) $(if $(BASE_IMAGE),--base-image $(BASE_IMAGE))

image: $(VENV)/installed ## The runtime image. IMAGE names it, and BASE_IMAGE replaces its base
	$(BIN)/python docker/runtime.py --tag $(IMAGE) $(if $(BASE_IMAGE),--base-image $(BASE_IMAGE))

bench: $(VENV)/installed ## Speed and memory beside nle
	$(BIN)/python -m pip install --quiet nle==1.3.0 minihack==1.0.2 minigrid "setuptools<81"
	$(BIN)/nlectl bench

clean:
	rm -rf $(VENV) .tox dist

$(VENV)/created:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 10))' || { \
	  echo "nlectl needs Python 3.10 or later, and '$(PYTHON)' is older or missing."; \
	  echo "Get one with 'conda create -n nlectl python=3.12', 'uv python install 3.12' or"; \
	  echo "'pyenv install 3.12', then run: make $(MAKECMDGOALS) PYTHON=/path/to/python3.12"; \
	  exit 1; } >&2
	@$(PYTHON) -m venv --clear $(VENV) || { \
	  echo "On Debian and Ubuntu, 'apt install python3-venv' adds what is missing." >&2; exit 1; }
	@touch $@

$(VENV)/installed: $(VENV)/created pyproject.toml
	$(BIN)/python -m pip install --quiet --editable .
	@touch $@

$(VENV)/installed-tox: $(VENV)/created
	$(BIN)/python -m pip install --quiet 'tox>=4.65'
	@touch $@
