import ast
import graphlib
import re
import subprocess
import sys
import tomllib
from importlib.metadata import packages_distributions
from importlib.util import resolve_name
from pathlib import Path

import pytest

import nbcore

ROOT = Path(nbcore.__file__).parent


def imports(file):
    package = ".".join(file.relative_to(ROOT.parent).parts[:-1])
    for node in ast.walk(ast.parse(file.read_text(encoding="utf-8"))):
        if isinstance(node, ast.ImportFrom):
            module = resolve_name("." * node.level + (node.module or ""), package)
            yield from (f"{module}.{alias.name}" for alias in node.names)
        elif isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)


def file_of(dotted):
    """Return the file of the longest part of a dotted name that is a module."""
    path = ROOT.parent.joinpath(*dotted.split("."))
    while not path.with_suffix(".py").is_file() and not path.is_dir():
        path = path.parent
    return path / "__init__.py" if path.is_dir() else path.with_suffix(".py")


def graph():
    """Map each file to those that it needs: what it imports, and their packages' __init__."""
    needs = {}
    for file in {*ROOT.rglob("*.py"), *ROOT.glob("*/*.pyi")} - {ROOT / "__init__.py"}:
        used = {file_of(name) for name in imports(file) if name.startswith("nbcore.")}
        packages = {folder for other in used for folder in other.parents} - set(file.parents)
        used |= {package / "__init__.py" for package in packages}
        needs.setdefault(file.with_suffix(".py"), set()).update(used - {ROOT / "__init__.py"})
    return needs


def test_the_core_imports_nothing_from_the_folders():
    for file, used in graph().items():
        if file.parent == ROOT:
            assert {other.parent for other in used} <= {ROOT}, file.name


def test_no_imports_run_in_a_circle_even_through_an_init():
    needs = graph()
    assert ROOT / "datasets" / "__init__.py" in needs[ROOT / "study" / "_run.py"]
    graphlib.TopologicalSorter(needs).prepare()  # a CycleError names the files


def test_every_package_that_we_import_is_declared():
    project = tomllib.loads((ROOT.parent / "pyproject.toml").read_text("utf-8"))["project"]
    extras = project["optional-dependencies"]
    needed = [*project["dependencies"], *extras["dask"], *extras["bench"]]
    declared = {re.match(r"[\w-]+", line)[0] for line in needed}
    used = {name.partition(".")[0] for file in ROOT.rglob("*.py") for name in imports(file)}
    for notebook in (ROOT.parent / "notebooks").glob("*.ipynb"):
        used |= {
            *re.findall(
                r'^ +" *(?:import|from(?= \S+ import)) (\w+)', notebook.read_text("utf-8"), re.M
            )
        }
    providers = packages_distributions()
    for module in used - sys.stdlib_module_names - {"nbcore"}:
        names = {name.lower().replace("_", "-") for name in providers.get(module, [module])}
        assert names & declared, module


def test_the_equations_need_only_numpy():
    assert {name.partition(".")[0] for name in imports(ROOT / "probability.py")} == {"numpy"}


@pytest.mark.parametrize("name", nbcore.__all__)
def test_every_public_name_loads_and_is_documented(name):
    assert getattr(nbcore, name).__doc__
    assert name in (ROOT.parent / "docs" / "api.md").read_text(encoding="utf-8")


def test_the_help_loads_no_heavy_library():
    code = "import sys, nbcore.cli; print(*sys.modules)"
    loaded = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, check=True
    )
    assert not {"numpy", "pandas", "sklearn", "numba"} & set(loaded.stdout.split())
