"""The two promises: a program that follows the docs keeps working, and what users stored opens.

Releases wrote everything in ``released/`` but the two text files. Never regenerate it.
"""

import csv
import importlib
import inspect
import json
import re
import shutil
from functools import cache
from pathlib import Path

import nbformat
import openpyxl
import pandas as pd
import pytest
import released_studies as studies
from released_commands import run

import nbcore

ROOT = Path(__file__).parents[1]
RELEASED = ROOT / "tests" / "released"


def without_comments(name):
    return re.sub(r"(?m)^#.*\n", "", (RELEASED / name).read_text("utf-8"))


SECTIONS = dict(re.findall(r"(?ms)^\[(.*?)\]\n(.*?)(?=^\[|\Z)", without_comments("interface.txt")))
BREAKS = set(without_comments("breaks.txt").splitlines()) - {""}


class OwnRule(nbcore.RatioNB):
    def estimate_prior(self, N_c):
        return N_c / N_c.sum()

    def estimate_conditional(self, N_tc, prior):
        return nbcore.m_estimate(N_tc, prior, 1)


@cache
def example(module, name):
    """An instance of a class, come by as a user would, since attributes exist only there."""
    iris, nb = nbcore.load_dataset("iris"), nbcore.MEstimateNB()
    X, y, table = iris.X, iris.y, pd.DataFrame({"a": [1, 2, 3], "b": [2, 4, 1], "c": [0, 1, 2]})
    recipes = {
        "RatioNB": lambda: OwnRule().fit(X, y),
        "TunedNB": lambda: nbcore.TunedNB(nb, {"m": [1, 2]}).fit(X, y),
        "UtilitySets": lambda: nbcore.UtilitySets(nb).fit(X, y),
        "ConformalSets": lambda: nbcore.ConformalSets(nb, noise_rate=0).fit(X, y),
        "Dataset": lambda: iris,
        "StudyResults": lambda: nbcore.run_study({"mNB": nb}, iris, cv=2),
        "Comparison": lambda: nbcore.compare(iris, noise=0, folds=2, repeats=1),
        "Audit": lambda: nbcore.audit_labels(iris),
        "FriedmanResult": lambda: nbcore.friedman_test(table),
        "BayesianResult": lambda: module.bayesian_signed_rank(table.a, table.b, rope=1),
        "SwarmResult": lambda: module.binary_swarm(lambda subsets: subsets.mean(axis=1), 2),
        "Reproduction": lambda: module.stored(),
    }
    return recipes.get(name, lambda: getattr(module, name)().fit(X, y))()


def broken_arguments(function, pinned):
    """Yield the arguments that a call in the pinned form can no longer count on."""
    before = inspect.signature(eval(f"lambda {pinned}: None")).parameters
    now = {n: p for n, p in inspect.signature(function).parameters.items() if n != "self"}
    places = [p for p in now.values() if p.kind <= p.POSITIONAL_OR_KEYWORD]
    matched = set()
    for place, old in enumerate(before.values()):
        new = now.get(old.name)
        if old.kind != old.KEYWORD_ONLY:
            new = places[place] if place < len(places) else None
        if new is None or (old.kind != old.POSITIONAL_ONLY and new.name != old.name):
            yield old.name
            continue
        matched.add(new.name)
        if old.default is not old.empty and (
            new.default is new.empty or old.default not in (..., new.default)
        ):
            yield old.name
    for new in now.values():
        optional = new.default is not new.empty or new.kind in (new.VAR_POSITIONAL, new.VAR_KEYWORD)
        if not optional and new.name not in matched:
            yield new.name


def entries(lines):
    """Each name, with its arguments or None."""
    found = re.finditer(r"(\w+)(?:\((.*)\))?", "\n".join(lines))
    return [match.groups() for match in found]


def broken_name(label, owner, name, arguments):
    if not hasattr(owner, name):
        yield f"{label}.{name}"
    elif arguments is not None:
        for argument in broken_arguments(getattr(owner, name), arguments):
            yield f"{label}.{name}({argument})"


def broken_in_module(path, text):
    module = importlib.import_module(path)
    for paragraph in text.split("\n\n"):
        lines = paragraph.splitlines()
        members = entries(line for line in lines if line.startswith(" "))
        for name, arguments in entries(line for line in lines if not line.startswith(" ")):
            yield from broken_name(path, module, name, arguments)
            for member, its_arguments in members if hasattr(module, name) else []:
                owner = example(module, name) if its_arguments is None else getattr(module, name)
                yield from broken_name(f"{path}.{name}", owner, member, its_arguments)


def broken_in_command(command, text):
    helped = run(f"{command} --help")
    # A flag counts where it is defined, not where another's help mentions it.
    flags = re.findall(r"(?m)^  (-.*?)(?:  |$)", helped)
    for word in text.split():
        if word not in re.findall(r"[\w-]+", " ".join(flags) if word[0] == "-" else helped):
            yield f"{command} {word}"


def broken_in_notebooks(_, text):
    for name, *parameters in map(str.split, text.splitlines()):
        # A notebook keeps its name, but its number follows the reading order.
        path = next((ROOT / "notebooks").glob(f"[0-9][0-9]{name[2:]}.ipynb"), None)
        if path is None:
            yield f"notebook {name}"
            continue
        cells = nbformat.read(path, 4).cells
        (cell,) = (cell for cell in cells if "parameters" in cell.metadata.get("tags", []))
        now = re.findall(r"(?m)^(\w+) *[:=]", cell.source)
        yield from (f"notebook {name} {old}" for old in parameters if old not in now)


@pytest.mark.parametrize("section", SECTIONS)
def test_what_the_docs_showed_is_still_there(section):
    kind, _, subject = section.partition(" ")
    find = {
        "module": broken_in_module,
        "command": broken_in_command,
        "notebooks": broken_in_notebooks,
    }[kind]
    broken = sorted(set(find(subject, SECTIONS[section])) - BREAKS)
    assert not broken, "\n".join(["Restore these, or list them in released/breaks.txt:", *broken])


def test_the_changelog_names_each_deliberate_break():
    for line in BREAKS:
        name = re.findall(r"[\w-]+", line)[-1]
        assert name in (ROOT / "CHANGELOG.md").read_text("utf-8"), line


@pytest.mark.parametrize(
    ("now", "broken"),
    [
        (lambda x, b=1, new=0, *, c=5, d=6: 0, []),
        (lambda x, new=0, b=1, *, c=5: 0, ["b"]),
        (lambda x, b=2, *, c=5: 0, ["b"]),
        (lambda x, b=1, *, c: 0, ["c"]),
        (lambda x, b=1, *, renamed=5: 0, ["c"]),
        (lambda x, b=1, *, c=5, new: 0, ["new"]),
    ],
)
def test_the_pin_sees_a_broken_call_and_allows_an_addition(now, broken):
    assert list(broken_arguments(now, "a, /, b=1, *, c=...")) == broken


# Stored studies

SMALL_FORMAT_1 = ROOT / "tests" / "stored_format_1"
LARGE_FORMAT_1 = RELEASED / "store_format_1"
FORMAT_2 = RELEASED / "store_format_2"
# The large store has one data set under several seeds and kinds of noise, on purpose.
several_settings = pytest.mark.filterwarnings(
    "error", "ignore:.*versions of glass", "ignore:.*format 1 cannot tell"
)


def scores_in_files(folder):
    records = [json.loads(file.read_text("utf-8")) for file in folder.rglob("*.json")]
    return sorted((r["dataset"], r["noise"], r["method"], r["scores"]) for r in records)


def scores_loaded(folder):
    scores = nbcore.load_results(folder).scores
    found = scores.groupby(["dataset", "noise", "method"])["score"].apply(list)
    return sorted((re.sub(r" \(version \d+\)", "", d), n, m, s) for (d, n, m), s in found.items())


def assert_as_the_release_loaded_it(folder, **tolerance):
    before = json.loads(FORMAT_2.with_suffix(".json").read_text("utf-8"))
    now = studies.contents(nbcore.load_results(folder))
    assert now["measures"] == before.pop("measures")
    for name, columns in before.items():
        table = pd.DataFrame(now[name])[list(columns)]
        pd.testing.assert_frame_equal(table, pd.DataFrame(columns), obj=name, **tolerance)


@several_settings
@pytest.mark.parametrize("store", [SMALL_FORMAT_1, LARGE_FORMAT_1], ids=["small", "large"])
def test_a_store_of_format_1_opens_whole(store):
    assert scores_loaded(store) == scores_in_files(store)


@pytest.mark.filterwarnings("error")
def test_a_store_of_format_2_opens_whole():
    assert_as_the_release_loaded_it(FORMAT_2, check_exact=True)


@several_settings
@pytest.mark.parametrize(
    ("store", "study"),
    [(SMALL_FORMAT_1, studies.small_format_1), (LARGE_FORMAT_1, studies.large_format_1)],
    ids=["small", "large"],
)
def test_a_study_run_again_into_format_1_shows_each_score_once(store, study, tmp_path):
    folder = shutil.copytree(store, tmp_path / "store")
    study(folder)
    assert scores_loaded(folder) == [
        (*fit, pytest.approx(s, rel=1e-9)) for *fit, s in scores_in_files(store)
    ]
    assert nbcore.load_results(folder).scores["dataset"].nunique() == (
        nbcore.load_results(store).scores["dataset"].nunique()
    )


def test_a_study_run_again_into_format_2_shows_everything_once(tmp_path):
    folder = shutil.copytree(FORMAT_2, tmp_path / "store")
    studies.format_2(folder)
    assert_as_the_release_loaded_it(folder, rtol=1e-9, atol=1e-12)


@pytest.mark.filterwarnings("ignore:.*versions of")
def test_a_changed_method_is_kept_beside_its_old_scores(tmp_path):
    folder = shutil.copytree(SMALL_FORMAT_1, tmp_path / "store")
    changed = {"mNB": nbcore.MEstimateNB(m=1000)}
    new = nbcore.run_study(
        changed, nbcore.load_dataset("iris"), noise=0.2, cv=3, results_dir=folder
    )
    (old,) = (s for d, _, m, s in scores_in_files(SMALL_FORMAT_1) if (d, m) == ("iris", "mNB"))
    found = {m: s for d, _, m, s in scores_loaded(folder) if d == "iris" and m != "NB"}
    assert old != new.scores["score"].tolist()
    assert found == {"mNB (version 1)": old, "mNB (version 2)": new.scores["score"].tolist()}


# Audit sheets: 39819e2 wrote these by `nbcore audit fruit.csv`, from made-up rows.

SHEETS = RELEASED / "audit_format_1"


def cells_of(file):
    if file.suffix == ".xlsx":
        header, *rows = openpyxl.load_workbook(file).active.values
    else:
        header, *rows = csv.reader(file.read_text("utf-8-sig").splitlines())
    return pd.DataFrame(rows, columns=header)


def as_text(column):
    """The apostrophe that keeps a spreadsheet from calculating a cell is no part of it."""
    return ["" if pd.isna(cell) else cell.removeprefix("'") for cell in column]


@pytest.mark.filterwarnings("ignore:.*identifier")
@pytest.mark.parametrize("name", ["rows.csv", "rows.xlsx"])
def test_an_audit_sheet_of_format_1_opens_whole(name):
    numbers, words = ["line", "probability", "weight", "length"], ["sample_id", "note"]
    sheet = nbcore.read_dataset(SHEETS / name, target="given", numeric=numbers, categorical=words)
    found, cells = sheet.X.assign(given=sheet.y), cells_of(SHEETS / name)
    assert found.shape == cells.shape == (59, 11)
    for column, written in cells.items():
        if column in numbers:
            assert found[column].tolist() == pytest.approx(
                pd.to_numeric(written).tolist(), nan_ok=True
            )
        else:
            assert as_text(found[column]) == as_text(written)
    audited = cells_of(SHEETS / "fruit.csv").iloc[found["line"].astype(int) - 2]
    assert as_text(found["sample_id"]) == as_text(audited["sample_id"])
    assert as_text(found["given"]) == as_text(audited["fruit"])


# 0.2.0 wrote these of the same file: a first sheet with 30 rows filled in, and the next round's.


@pytest.mark.filterwarnings("ignore:.*identifier")
@pytest.mark.parametrize("name", ["filled.xlsx", "rows.csv", "rows.xlsx"])
def test_an_audit_sheet_of_format_2_keeps_its_checks_with_or_without_its_file(name, tmp_path):
    sheet = Path(shutil.copy(RELEASED / "audit_format_2" / name, tmp_path))
    cells = cells_of(sheet).astype({"line": int}).sort_values("line")
    checks = [label for label in as_text(cells["right_label"]) if label]
    alone = nbcore.audit_labels(sheet, nbcore.MixedNB())
    with_file = nbcore.audit_labels(SHEETS / "fruit.csv", nbcore.MixedNB(), checked=sheet)
    for audit in (alone, with_file):
        assert len(checks) == 30 and audit.checked.tolist() == checks
        assert len(audit.rows) == 59 and audit.measured
