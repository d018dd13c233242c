# Each target sets up what it needs in .venv. docs/contributing.md says what each is for, and which
# need more than Python, make and a C compiler.
PYTHON ?= python3
VENV ?= .venv
JOBS ?= $(shell getconf _NPROCESSORS_ONLN)
# The dependency groups of pyproject.toml that the tests get. They skip what the others would add.
GROUPS ?= test+notebooks+dask+torch+cuda

export BIN := $(VENV)/bin
C_SOURCES := $(shell find csrc -name '*.c')
C_HEADERS := $(shell find csrc -name '*.h')
GPU_SOURCES := $(wildcard csrc/gpu/*)
FORMATTED := $(C_SOURCES) $(C_HEADERS) $(GPU_SOURCES) $(wildcard benchmarks/*.c tests/support/simulator/*.?pp)
WARNINGS := -Wall -Wextra -Wshadow -Wstrict-prototypes -Werror
# How far clang-tidy follows the paths of one function. This is its own default.
ANALYSIS_STEPS ?= 225000
INCLUDES = -Icsrc $(shell $(BIN)/python -c 'import numpy, sysconfig; \
	print("-isystem", numpy.get_include(), "-isystem", sysconfig.get_path("include"))')

SIDE_BY_SIDE := -n $(JOBS) --maxprocesses 4 --dist worksteal
CORE_TESTS := $(addprefix tests/,base column python vm rows relations dcor/test_accuracy.py \
	$(addprefix compiler/test_,operations.py strings.py patterns.py formats.py))
# ThreadSanitizer holds a signal back until the next call of the C library, so two tests stay out.
THREADED_TESTS := $(addprefix tests/,base column relations tables functional windows rows expressions \
	pytorch/test_to_tensor.py dcor/test_table.py dcor/test_independence.py dcor/test_long_runs.py \
	trust/test_threads.py trust/test_interrupts.py) \
	--deselect tests/trust/test_interrupts.py::test_a_real_signal_ends_hours_of_work
SAMPLER_TESTS := $(addprefix tests/prof/,test_time.py test_memory.py test_fallbacks.py) \
	--deselect tests/prof/test_time.py::test_a_loop_without_calls
# A sanitizer writes its report and ends the process, so pytest must not hold that back.
WATCHED_PYTEST := -m pytest -q --capture=sys -m 'not large'
# Neither ThreadSanitizer nor qemu survives a fork beside other threads.
UNFORKED := -k 'not fork'
SECONDS ?= 60

.PHONY: demo test bench lint format build clean
.PHONY: sanitized sanitize races fuzz matrix installs aarch64
.PRECIOUS: $(VENV)/.group-% build/python%/.created

demo: build $(VENV)/.group-demo
	$(BIN)/python benchmarks/demo.py

# The profiler's tests measure time, so they have the machine to themselves.
test: build $(VENV)/.group-$(GROUPS)
	$(BIN)/python -m pytest -q --ignore tests/prof $(SIDE_BY_SIDE)
	$(BIN)/python -m pytest -q tests/prof

bench: build $(VENV)/.group-bench
	$(BIN)/python benchmarks/run.py $(ONLY)

lint: $(VENV)/.group-build $(VENV)/.group-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	@echo clang-format
	@$(BIN)/clang-format --dry-run --Werror $(FORMATTED)
	@echo "$(CC) $(WARNINGS)"
	@echo $(C_SOURCES) | xargs -n 1 -P $(JOBS) $(CC) -std=c11 -O2 $(WARNINGS) $(INCLUDES) -o /dev/null -c
	@echo clang-tidy
	@printf '%s\n' $(C_SOURCES) | xargs -I {} -P $(JOBS) \
		$(BIN)/clang-tidy --quiet {} -- -std=c11 $(WARNINGS) $(INCLUDES) \
		-Xclang -analyzer-config -Xclang max-nodes=$(ANALYSIS_STEPS)

format: $(VENV)/.group-lint
	$(BIN)/ruff check --fix-only .
	$(BIN)/ruff format .
	$(BIN)/clang-format -i $(FORMATTED)

sanitized: $(VENV)/.group-build+$(GROUPS) $(VENV)/.dependencies
	tools/sanitized address,undefined --version

sanitize: sanitized
	tools/sanitized address,undefined $(WATCHED_PYTEST) --ignore tests/prof $(SIDE_BY_SIDE)
	tools/sanitized address,undefined $(WATCHED_PYTEST) tests/prof

races: $(VENV)/.group-build+$(GROUPS) $(VENV)/.dependencies
	tools/sanitized thread $(WATCHED_PYTEST) $(UNFORKED) $(THREADED_TESTS) $(SIDE_BY_SIDE)
	tools/sanitized thread $(WATCHED_PYTEST) $(UNFORKED) $(SAMPLER_TESTS)

fuzz: $(VENV)/.group-build+test+fuzz $(VENV)/.dependencies
	CC=clang TORCHFRAME_SANITIZE=address,undefined,fuzzer-no-link \
		$(BIN)/python setup.py -q build --build-base build/fuzz --build-lib build/fuzz/built
	PYTHONPATH=build/fuzz/built $(BIN)/python tests/fuzz/run.py $(ONLY) --seconds $(SECONDS)

installs: $(VENV)/.group-package
	$(BIN)/cibuildwheel --print-build-identifiers
	tools/installs $(ONLY)

aarch64: $(VENV)/.created
	tools/aarch64 -q -m 'not large' $(UNFORKED) $(SIDE_BY_SIDE) $(CORE_TESTS)

# Every Python, both compilers, and the oldest and the newest of what we depend on.
matrix: test
	$(MAKE) test-3.12 CC=clang PINS=+oldest
	$(MAKE) test-3.13
	$(MAKE) test-3.14 CC=clang FROM_CONDA=pytorch-cpu
	$(MAKE) test-3.15

# With a Python from conda-forge. PyPI's PyTorch for it would be gigabytes.
ELSEWHERE = VENV=build/python$* GROUPS=test+notebooks+dask$(PINS)

test-%: build/python%/.created
	$(MAKE) test $(ELSEWHERE)

sanitize-%: build/python%/.created
	$(MAKE) sanitize $(ELSEWHERE)

sanitized-%: build/python%/.created
	$(MAKE) sanitized $(ELSEWHERE)

build/python%/.created:
	micromamba create -q -y -p $(abspath $(@D)) -c conda-forge python=$* pip $(FROM_CONDA)
	$(@D)/bin/python -m pip install -q 'pip>=26.3'
	@touch $@

# Byte-compiled as in a real install, even where PYTHONDONTWRITEBYTECODE is set.
build: $(VENV)/.built
	@$(BIN)/python -m compileall -q python

clean:
	rm -rf $(VENV) build python/*.egg-info python/torchframe/*.so python/torchframe/_gpu/csrc

$(VENV)/.built: $(C_SOURCES) $(C_HEADERS) $(GPU_SOURCES) setup.py $(VENV)/.group-build
	$(BIN)/python -m pip install -q --no-build-isolation -e .
	@touch $@

# For builds that pip does not install.
$(VENV)/.dependencies: pyproject.toml $(VENV)/.created
	$(BIN)/python -m pip install -q --only-deps .
	@touch $@

# One group, or several joined by +.
$(VENV)/.group-%: pyproject.toml $(VENV)/.created
	$(BIN)/python -m pip install -q --group $(subst +, --group ,$*)
	@touch $@

$(VENV)/.created:
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install -q 'pip>=26.3'
	@touch $@
