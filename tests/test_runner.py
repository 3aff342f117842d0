import json
import re
import signal
import subprocess
import sys
import time

import nbclient
import nbformat
import psutil
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from nbcore.cli import main
from nbcore.course import _html, _run, _series
from nbcore.course._homework import write_homework
from nbcore.course._html import markdown_to_html

DEFAULTS = """\
suite = "starter"  # a comment
m = 4.0
folds = 10
noise = (0, 0.1)
names = ["iris"]
shuffle = False
path: str | None = None
anything = None
"""


def code(source, *tags):
    return new_code_cell(source, metadata={"tags": list(tags)})


def notebook(title, parameters, *cells):
    opening = new_markdown_cell(f"# {title}\n\nThe question of {title[5:]}?")
    return new_notebook(cells=[opening, code(parameters, "parameters"), *cells])


@pytest.fixture
def series(tmp_path, monkeypatch):
    """A small series in place of the real one, and an empty working directory."""
    folder = tmp_path / "series"
    folder.mkdir()
    (tmp_path / "work").mkdir()
    for module in (_series, _html):
        monkeypatch.setattr(module, "NOTEBOOKS", folder)
    monkeypatch.chdir(tmp_path / "work")
    first = notebook(
        "01 · First",
        DEFAULTS,
        code("import os, sys\nprint(sys.executable, os.environ['NBCORE_PROGRESS'], noise)"),
        code("print(open(path).read() if path else '')"),
        code("from ipywidgets import interact\ninteract(lambda x: x, x=1);"),
        code("print('the ' + 'answer')", "solution"),
        new_markdown_cell("Because.", metadata={"tags": ["solution"]}),
        new_markdown_cell("See [the docs](../docs/a.md#odd-name). Next: [02](02_second.ipynb)"),
    )
    (tmp_path / "docs").mkdir()
    (tmp_path / "docs" / "a.md").write_text(
        "# A\n\n## Odd, `name`\n[t](teaching.md) [b](b.md) [code](../x.py)"
    )
    (tmp_path / "docs" / "teaching.md").write_text("# What the hidden tests catch")
    (tmp_path / "docs" / "b.md").write_text("[1](../series/01_first.ipynb) `[x](../x.py)`")
    nbformat.write(first, folder / "01_first.ipynb")
    nbformat.write(
        notebook("02 · Second <b>", "m = 1.0", code("1 / m")), folder / "02_second.ipynb"
    )
    return folder


def parse(name, text):
    return _series.parse_parameters([(name, text)], {"nb": notebook("T", DEFAULTS)})["nb"][name]


@pytest.mark.parametrize(
    ("name", "text", "value"),
    [
        ("m", "2", 2.0),
        ("m", "1e-3", 0.001),
        ("folds", "5", 5),
        ("noise", "[0, 0.3]", [0.0, 0.3]),
        ("noise", "0,0.3", [0.0, 0.3]),
        ("names", "['a', 'b']", ["a", "b"]),
        ("shuffle", "true", True),
        ("path", "2024", "2024"),
        ("path", "None", None),
        ("anything", "my file.csv", "my file.csv"),
        ("anything", "3", 3),
    ],
)
def test_a_value_takes_the_type_of_its_default(name, text, value):
    assert repr(parse(name, text)) == repr(value)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("-p nose [0]", "did you mean 'noise'"),
        ("2 -p folds 3", "no chosen notebook has the parameter 'folds'"),
        ("-p m four", "m must be a number"),
        ("-p m True", "m must be a number"),
        ("-p m 1e999", "m must be a number"),
        ("-p folds 2.5", "whole number"),
        ("-p noise 0.1", "must be a list"),
        ("-p noise [0,'a']", "must be a list"),
        ("-p noise [0,", "must be a list"),
        ("-p shuffle 1", "true or false"),
        ("-p suite ful", "starter or full"),
        ("01_frist", "did you mean '01_first'"),
        ("9", "choose from 01_first, 02_second"),
        ("mine/01_first.ipynb", "not the series' own"),
        ("--out ../series", "would overwrite"),
        ("--out ../docs/a.md/out", "is not a folder"),
        ("--jobs 0", "--jobs must be"),
        ("--timeout -1", "--timeout must be"),
        ("--timeout nan", "--timeout must be"),
    ],
)
def test_bad_arguments_are_refused_before_anything_runs(series, capsys, arguments, message):
    assert main(["notebooks", *arguments.split()]) == 2
    out, err = capsys.readouterr()
    assert (out, err.count("\n")) == ("", 1)
    assert message in err
    assert not any((series.parent / "work").iterdir())


@pytest.mark.parametrize("name", ["2", "02", "second", "02_second", "../series/02_second.ipynb"])
def test_a_notebook_has_several_names(series, name):
    assert _series.choose([name, "2"]) == [series / "02_second.ipynb"]


def test_a_run_from_start_to_end(series, tmp_path, monkeypatch, capsys):
    other = tmp_path / "jupyter" / "kernels" / "python3"
    other.mkdir(parents=True)
    spec = {"argv": ["no-such-python"], "display_name": "other", "language": "python"}
    (other / "kernel.json").write_text(json.dumps(spec))
    monkeypatch.setenv("JUPYTER_PATH", str(tmp_path / "jupyter"))
    (tmp_path / "work" / "my ü.csv").write_text("her data")
    out = tmp_path / "work" / "out" / "notebooks"

    assert main(["notebooks", "1", "-p", "noise", "[0, 0.3]", "-p", "path", "my ü.csv"]) == 0
    page = (out / "01_first.html").read_text(encoding="utf-8")
    for expected in (f"{sys.executable} 0 [0.0, 0.3]", "her data", "the answer", "move the slider"):
        assert expected in page
    assert "02_second.html" not in page
    assert 'href="manual/docs/a.html#odd-name"' in page
    assert "(manual/docs/a.md#odd-name)" in (out / "01_first.ipynb").read_text("utf-8")
    assert (out / "manual/docs/a.md").read_text().endswith("[t](teaching.md) [b](b.md) code")
    assert (out / "manual/docs/b.md").read_text() == "[1](../../01_first.ipynb) `[x](../x.py)`"
    assert '<h2 id="odd-name">' in (out / "manual/docs/a.html").read_text("utf-8")
    assert not re.search("<script|interactive\\(children", page)
    assert not re.search("papermill|widget-view", (out / "01_first.ipynb").read_text("utf-8"))

    assert main(["notebooks", "2", "-p", "m", "0"]) == 1
    assert "02_second: cell [2] raised ZeroDivisionError" in capsys.readouterr().err
    pages = {path.stem: path.read_text(encoding="utf-8") for path in out.glob("*.html")}
    assert '<a href="02_second.html">02</a>' in pages["01_first"]
    assert 'Second &lt;b&gt;</a> <span class="failed">' in pages["index"]
    assert "The question of First?" in pages["index"]
    for link in re.findall('href="([^"#]+)', "".join(pages.values())):
        assert (out / link).is_file()

    copy = _series.read(out / "01_first.ipynb")
    (setting,) = (cell for cell in copy.cells if "noise =" in cell.source)
    assert _series.tags(setting) == ["parameters"] and "noise = [0.0, 0.3]" in setting.source


def test_values_are_written_into_the_parameters_cell():
    before = notebook("T", 'a = "é"; b = 1  # kept\nc: list | None = [\n  1,\n]\nd = 2')
    after = _series.with_parameters(before, {"a": "it's C:\\ü", "b": 2.5, "c": None})
    assert after.cells[1].source == (
        'a = "it\'s C:\\\\ü"; b = 2.5  # kept\nc: list | None = None\nd = 2'
    )


@pytest.mark.parametrize("name", ["01_first.ipynb", "01_first.backup-1.ipynb", "old/mine.ipynb"])
@pytest.mark.parametrize("end", [None, -20], ids=["whole", "damaged"])
def test_student_copies_are_not_written_beside_solutions(series, tmp_path, capsys, name, end):
    solved = tmp_path / "handouts" / name
    solved.parent.mkdir(parents=True)
    solved.write_bytes((series / "01_first.ipynb").read_bytes()[:end])
    assert main(["notebooks", "1", "--student", "--out", str(tmp_path / "handouts")]) == 2
    assert f"{solved} has solutions" in capsys.readouterr().err


def test_student_copies_have_no_solutions_and_a_failure_stops_no_other(series, tmp_path, capsys):
    nbformat.write(notebook("00 · Broken", "", code("assert False")), series / "00_broken.ipynb")
    out = tmp_path / "class {2026}"
    assert main(["notebooks", "0", "1", "--student", "--jobs", "2", "--out", str(out)]) == 1
    for name in ("01_first.ipynb", "01_first.html"):
        text = (out / name).read_text(encoding="utf-8")
        assert "0 (0, 0.1)" in text
        assert "Your answer" in text
        assert not re.search("the answer|'answer'|Because", text)
    assert {path.name for path in out.glob("manual/docs/*.md")} == {"a.md", "b.md"}

    for folder in (out, out / "solved"):
        assert main(["notebooks", "2", "--out", str(folder)]) == 2
        assert "01_first.ipynb is a student's copy" in capsys.readouterr().err
        with pytest.raises(ValueError, match="is a student's copy"):
            write_homework(folder)


def test_a_rerun_keeps_peoples_work_and_names_a_damaged_notebook(series, capsys):
    out = series.parent / "work" / "out" / "student"
    for _ in range(2):
        assert main(["notebooks", "2", "--student"]) == 0
        assert capsys.readouterr().err == ""
    mine = (out / "02_second.ipynb").read_text("utf-8").replace("1 / m", "my work")
    (out / "02_second.ipynb").write_text(mine, "utf-8")
    (out / "index.html").write_text("my page")
    (out / "01_first.ipynb").write_text('{"cells": [')

    assert main(["notebooks", "2", "--student"]) == 0
    said = capsys.readouterr().err
    assert "02_second.backup-1.ipynb" in said and "01_first.ipynb cannot be read" in said
    assert (out / "02_second.backup-1.ipynb").read_text("utf-8") == mine
    assert (out / "index.backup-1.html").read_text() == "my page"
    assert (out / "01_first.ipynb").read_text() == '{"cells": ['


@pytest.mark.parametrize(
    "damage",
    [b"", b"\xff", b"[]", b"{}", b'{"nbformat": 4, "cells": [{"cell_type": "code"}]}'],
)
def test_any_damage_is_a_value_error_with_the_name(tmp_path, damage):
    (tmp_path / "mine.ipynb").write_bytes(damage)
    with pytest.raises(ValueError, match=r"mine\.ipynb cannot be read"):
        _series.read(tmp_path / "mine.ipynb")


def test_a_timeout_names_the_notebook_and_the_cell(series, capsys):
    slow = notebook("02 · Slow", "", code("1"), code("import time\ntime.sleep(600)"))
    nbformat.write(slow, series / "02_second.ipynb")
    assert main(["notebooks", "2", "--timeout", "3", "--out", "."]) == 1
    assert "02_second: cell [2] raised TimeoutError: it took over 3 s" in capsys.readouterr().err
    assert "This run failed" in (series.parent / "work" / "02_second.html").read_text("utf-8")


def test_sigterm_leaves_no_process_behind(series):
    deaf = """import os, signal, subprocess, time
signal.signal(signal.SIGINT, signal.SIG_IGN)
child = subprocess.Popen(["sleep", "600"], start_new_session=True)
open("started", "w").close()
time.sleep(600)"""
    nbformat.write(notebook("01 · Deaf", "", code(deaf)), series / "01_first.ipynb")
    script = f"""import pathlib, nbcore._support.paths, nbcore.cli
nbcore._support.paths.NOTEBOOKS = pathlib.Path({str(series)!r})
nbcore.cli.main(["notebooks"])"""
    command = subprocess.Popen([sys.executable, "-c", script])
    while not (series.parent / "work" / "started").exists():
        assert command.poll() is None
        time.sleep(0.1)
    started = psutil.Process(command.pid).children(recursive=True)
    command.terminate()
    assert command.wait(60) == 128 + signal.SIGTERM
    assert len(started) >= 2
    assert all(not p.is_running() or p.status() == psutil.STATUS_ZOMBIE for p in started)


def test_a_slider_cannot_hang_our_runs_and_other_runners_pass_it_over():
    # The hang needs the client to echo a widget's output to the kernel, which would store it.
    slider = code("from ipywidgets import interact\nf = interact(lambda x: print(x), x=1)")
    slider.metadata.alt = "kept"
    executed, failure = _run.execute(
        notebook("T", "", slider, code("assert not f.widget.out.outputs"))
    )
    assert failure is None
    assert executed.cells[2].metadata == {"alt": "kept", "tags": [_series.SLIDER]}
    assert nbclient.NotebookClient(executed).skip_cells_with_tag == _series.SLIDER


@pytest.mark.parametrize(
    ("source", "failure"),
    [
        ("from ipywidgets import interact\ninteract(lambda x: 1 / x, x=0);", "ZeroDivisionError"),
        ("raise SystemExit(0)", "SystemExit"),
        ("import os\nos._exit(1)", "Kernel died"),
    ],
)
def test_failures_that_are_easy_to_miss(source, failure):
    assert failure in _run.execute(notebook("T", "", code(source, _series.SLIDER)))[1]


def test_equations_become_mathml():
    html = markdown_to_html("If $a_1 < b_1$ then\n\n$$\\frac{N}{m} \\tag{19}$$\n\n`$x$`", [])
    assert html.count("<math") == 2
    assert all(part in html for part in ("<mfrac>", "(19)", "<code>$x$</code>"))
    assert "tag" not in html
    assert "\\" not in markdown_to_html(r"$\arg\max_c$", [])
    assert "$a^$" in markdown_to_html("$a^$", [])


@pytest.mark.parametrize(
    ("tex", "pieces"),
    [
        (r"P(C = c) = \frac{a = 1}{b} \approx 2", 3),
        (r"\left| a = b \right| \qquad \{x = 1\}", 2),
        (r"\begin{aligned} a &= b \\ &= c \end{aligned}", 1),
    ],
)
def test_equations_can_wrap_at_relations_outside_brackets(tex, pieces):
    assert _html.equation_to_html(tex).count("<math") == pieces
