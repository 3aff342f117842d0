"""Every command, with no options, in a process of its own and on little data.

Others run ``reproduce imnb`` (test_imnb_paper.py), ``reproduce pso`` (test_paper_pso.py), ``fetch``
(test_datasets.py) and ``notebooks`` (test_runner.py and .ci/run).
"""

import shutil
from pathlib import Path

import pandas as pd
import pytest
from released_commands import run

pytestmark = pytest.mark.slow

FRUIT = Path(__file__).parent / "released" / "audit_format_1" / "fruit.csv"


def assert_is_a_page(file):
    page = file.read_text("utf-8")
    assert "<table" in page and "</html>" in page


# A test over data sets needs two, and the stack's study tests each half of its suite.
N_SETS = {"robust": 2, "stack": 4, "noise": 2, "sets": 2, "tuning": 2}


@pytest.mark.parametrize("study", N_SETS)
def test_reproduce_writes_its_page(study, tmp_path):
    run(f"nbcore reproduce {study}", n_sets=N_SETS[study], cwd=tmp_path)
    assert_is_a_page(tmp_path / "out" / study / "index.html")


def test_the_experiments_on_the_swarm_write_their_tables(tmp_path):
    names = ["sources", "shuffled", "noise", "exhaustive"]
    run(f"python -m nbcore.papers.pso {' '.join(names)}", n_sets=1, cwd=tmp_path)
    for name in names:
        table = pd.read_csv(tmp_path / "out" / "pso_experiments" / f"{name}.csv")
        assert table["dataset"].nunique() == 1 and table.notna().all(axis=None)


def test_the_course_is_written_for_nbgrader(tmp_path):
    run("python -m nbcore.course my_course", cwd=tmp_path)
    assert (tmp_path / "my_course" / "nbgrader_config.py").is_file()
    for project in ("own_rule", "find_the_leak", "audit_a_file"):
        assert (tmp_path / "my_course" / "source" / project / f"{project}.ipynb").is_file()


@pytest.fixture
def folder(tmp_path):
    """A user's folder, with a table that has an identifier and missing values."""
    shutil.copy(FRUIT, tmp_path)
    return tmp_path


def test_compare_writes_its_report(folder):
    run("nbcore compare fruit.csv", cwd=folder)
    assert_is_a_page(folder / "out" / "compare" / "report.html")
    scores = pd.read_csv(folder / "out" / "compare" / "scores.csv")
    assert scores["score"].count() == 6 * 4 * 100  # methods, rates and folds


def test_audit_writes_its_page_and_its_sheets(folder):
    run("nbcore audit fruit.csv", cwd=folder)
    out = folder / "out" / "audit"
    assert_is_a_page(out / "audit.html")
    assert len(pd.read_csv(out / "rows.csv")) == len(pd.read_excel(out / "rows.xlsx")) == 60


def test_predict_writes_a_class_for_each_row(folder):
    new = (
        "sample_id,weight,length,colour,orchard\n0501,190,10,green,north\n0502,60,4.5,blue,south\n"
    )
    (folder / "new.csv").write_text(new)
    run("nbcore predict fruit.csv new.csv", cwd=folder)
    assert pd.read_csv(folder / "out" / "predictions.csv")["predicted"].tolist() == ["pear", "plum"]
