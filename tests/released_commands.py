"""Run a command as a user types it. As a script, this runs one on a few rows of each suite."""

import importlib
import runpy
import shutil
import subprocess
import sys
import sysconfig
from functools import partial
from importlib.metadata import entry_points
from itertools import islice

PROGRAMS = {
    "nbcore": shutil.which("nbcore", path=sysconfig.get_path("scripts")),
    "python": sys.executable,
}
# Pair noise needs three classes. The ImNB paper's alternate between design and held-out sets.
SUITES = {"imnb": ["balance-scale", "iris", "breast-cancer", "hepatitis"], "pso": ["pso/iris"]}
ROWS = 30


def run(command, *, n_sets=None, cwd=None):
    """Return what the command prints, and demand that it succeeds.

    With ``n_sets``, a suite has only so many data sets, of a few rows each.
    """
    program, *arguments = command.split()
    start = [sys.executable, __file__, str(n_sets), program] if n_sets else [PROGRAMS[program]]
    done = subprocess.run(
        start + arguments, cwd=cwd, capture_output=True, encoding="utf-8", errors="replace"
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def few_rows(name):
    from nbcore import Dataset, load_dataset

    data = load_dataset(name)
    rows = data.y.sample(ROWS, random_state=0).index
    return Dataset(name, *(part.loc[rows].reset_index(drop=True) for part in (data.X, data.y)))


def small_suite(n_sets, suite, *, starter):
    assert starter, "the default needs no download"
    return {name: partial(few_rows, name) for name in SUITES[suite][:n_sets]}


def shrink_the_studies(n_sets):
    """Give every study small suites, and only the first fold of each 10-fold run."""
    importlib.import_module("nbcore.datasets._catalog").suite_loaders = partial(small_suite, n_sets)
    folds = importlib.import_module("nbcore").WekaStratifiedKFold
    split = folds.split

    def first_of_ten(self, *arguments, **options):  # inner folds are fewer, and stay whole
        return islice(split(self, *arguments, **options), 0, None, 10 if self.n_splits == 10 else 1)

    folds.split = first_of_ten


if __name__ == "__main__":
    shrink_the_studies(int(sys.argv[1]))
    match sys.argv[2:]:
        case ["python", "-m", module, *arguments]:
            sys.argv = [module, *arguments]
            runpy.run_module(module, run_name="__main__")
        case [program, *arguments]:
            sys.argv = [program, *arguments]
            sys.exit(entry_points(group="console_scripts")[program].load()())
