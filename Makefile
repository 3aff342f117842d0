# For Linux and macOS. docs/notebooks.md gives the commands for Windows.
PYTHON ?= python3
BIN := .venv/bin
READY := .venv/.ready
FLOORS := .venv/floors
# The tests fill the cores with processes, and nbval needs each notebook to stay in one of them.
PYTEST := -m pytest --numprocesses auto --maxprocesses 4 --dist loadscope
ONE_THREAD := OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 VECLIB_MAXIMUM_THREADS=1
# The examples, and the tests that lean most on other libraries.
QUICK ?= nbcore $(patsubst %,tests/test_%.py,datasets pages plots read read_tools runner stats)

.PHONY: notebooks test test-slow lint lab site refresh benchmarks test-floors lock check-lock

notebooks: $(READY)  ## run the course into out/notebooks
	$(BIN)/nbcore notebooks --jobs 2

test: $(READY)  ## unit, property and doc tests, and the notebooks against their stored outputs
	$(ONE_THREAD) $(BIN)/python $(PYTEST) --nbval --nbval-current-env -m "not slow" nbcore tests notebooks

test-slow: $(READY)  ## every command on its defaults, and the students' copies on other parameters
	$(ONE_THREAD) $(BIN)/python $(PYTEST) --dist load -m slow tests/test_commands.py tests/test_notebooks.py

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

lab: $(READY)  ## open the course in JupyterLab, which must see docs/ too for the links to work
	PATH="$(CURDIR)/$(BIN):$$PATH" jupyter lab --LabApp.default_url=/lab/tree/notebooks/00_start_here.ipynb

site: $(READY)  ## build the searchable site into out/site
	$(BIN)/python tools/build_site.py

refresh: $(READY)  ## store new outputs in the notebooks
	$(BIN)/python tools/refresh_notebooks.py

benchmarks: $(READY)  ## needs a JDK, Weka and the full data
	$(BIN)/pip install --quiet --constraint requirements.lock --editable ".[bench]"
	$(BIN)/python -m benchmarks

test-floors: export NUMBA_CACHE_DIR = $(CURDIR)/$(FLOORS)/numba
test-floors: $(BIN)/uv  ## the quick tests on the lowest versions that pyproject.toml allows
	$(BIN)/uv venv --quiet --clear --python $(BIN)/python $(FLOORS)
	$(BIN)/uv pip install --quiet --python $(FLOORS) --resolution lowest-direct --editable ".[test]"
	$(BIN)/uv pip freeze --quiet --python $(FLOORS) | grep -E '^ipy(kernel|widgets)=='
	$(ONE_THREAD) $(FLOORS)/bin/python $(PYTEST) --quiet $(QUICK)
	$(ONE_THREAD) $(FLOORS)/bin/nbcore notebooks m_estimate idm_intervals --jobs 2 --out $(FLOORS)/out

lock: $(BIN)/uv
	$(BIN)/uv pip compile pyproject.toml --extra test --extra lab --extra site --universal \
		--python-version 3.11 --only-binary :all: --fork-strategy fewest \
		--no-header --no-annotate --quiet --output-file requirements.lock

check-lock: $(BIN)/uv  ## the lock needs no compiler on any supported machine
	PATH="$(CURDIR)/$(BIN):$$PATH" python tools/check_lock.py

$(BIN)/uv: | $(READY)
	$(BIN)/pip install --quiet uv

$(READY): requirements.lock pyproject.toml
	$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "nbcore needs Python 3.11+")'
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --requirement requirements.lock
	$(BIN)/pip install --quiet --no-deps --editable .
	touch $@
