"""The page writer: its LaTeX, its figures, its CSV files and its care for the folder."""

import re
import shutil
import subprocess
import sys
from dataclasses import replace

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from matplotlib.font_manager import fontManager
from pylatexenc.latexencode import get_builtin_uni2latex_dict
from sklearn.tree import DecisionTreeClassifier

from nbcore import compare, load_dataset, plots
from nbcore._support.output import BackupWarning
from nbcore.papers import imnb, noise, pso, tuning
from nbcore.plots._letters import MACRO, letter
from nbcore.plots._markup import as_latex
from nbcore.plots._text import COLUMN, PAGE, MissingFontWarning, wrap
from nbcore.report._page import Page, annotated, unmarked

needs_latex = pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
LONG = ["HistGradientBoostingClassifier", "Random forest, tuned out of bag", "W" * 40, "a_b_c" * 8]
ODD = [
    "γ-NB Ω ε",
    "朴素贝叶斯",
    "Dvořák ą ß đ",
    "Наивный",
    "a--b ≤ 50% <&> #1",
    r"$\oops{$",
    "🙂 [x]",
]


def scores(rows, columns, seed=0):
    rng = np.random.default_rng(seed)
    rows = [f"set {i}" for i in range(rows)] if isinstance(rows, int) else rows
    return pd.DataFrame(rng.uniform(-1, 1, (len(rows), len(columns))), rows, columns)


def compiled(folder, tables):
    """Input the tables into a bare article, and return its log and its text."""
    for i, table in enumerate(tables):
        (folder / f"t{i}.tex").write_text(table, encoding="utf-8")
    body = "\n\n".join(rf"\input{{t{i}}}" + "\n\\clearpage" for i in range(len(tables)))
    (folder / "all.tex").write_text(
        rf"\documentclass{{article}}\usepackage{{booktabs,longtable}}\begin{{document}}{body}"
        r"\end{document}"
    )
    for _ in range(2):  # a longtable learns its widths in the first run
        command = ["pdflatex", "-halt-on-error", "-interaction=batchmode", "all"]
        status = subprocess.run(command, cwd=folder, capture_output=True).returncode
    log = (folder / "all.log").read_text(errors="replace")
    assert status == 0, log[-1500:]
    return log


@needs_latex
def test_tables_of_any_shape_compile_and_fit(tmp_path):
    ten = [*LONG, *(f"Method {i}" for i in range(6))]
    sides = pd.concat({LONG[1]: scores(75, ten[:5]), "published": scores(75, ten[5:])}, axis=1)
    frames = [scores(75, ten), scores(ODD, ODD), scores(LONG, ten), sides, scores(45, ["a"])]
    frames += [scores(["x " * 90], [f"m{i}" for i in range(40)])]
    frames += [scores(["n" * n], list("ABCDE")) for n in range(14, 28)]  # around the text width
    tables = [plots.mark_best(f, decimals=4).to_latex(caption="At 10% γ") for f in frames]
    notes = np.where(sides > 0.99, "A long reason. " * 20, "")
    tables.append(annotated(plots.mark_best(sides), notes).to_latex())
    assert not re.findall("Overfull.*|Missing character.*", compiled(tmp_path, tables))
    assert "longtable" in tables[0] and r"{\ensuremath{\gamma}}-NB" in tables[1]


@needs_latex
def test_every_character_compiles_without_a_package(tmp_path):
    points = {*get_builtin_uni2latex_dict(), *range(33, 0x700), *range(0x1E00, 0x2000)}
    compiled(tmp_path, [MACRO + "\n".join(as_latex(chr(point)) for point in sorted(points))])


def test_no_accent_is_lost_or_swapped():
    expected = {"ű": r"\H{u}", "ą": r"\k{a}", "ș": r"\textcommabelow{s}", "ế": r"\'{\^{e}}"}
    expected |= {"đ": r"\dj", "ή": r"\acute\eta", "ħ": "{?}", "ở": "{?}"}
    assert all(code in letter(character) for character, code in expected.items())


def has(file):
    found = shutil.which("kpsewhich") and subprocess.run(["kpsewhich", file], capture_output=True)
    return bool(found and found.stdout)


@pytest.fixture(scope="module")
def exports(tmp_path_factory):
    """A report with awkward names, whose document also shows the PSO paper's tall Table 2."""
    folder, iris = tmp_path_factory.mktemp("exports"), load_dataset("iris")
    y = iris.y.cat.rename_categories(["ασθενής", "Щетинистый", "Győr ą"])
    data = {"patients_2024_" + "final" * 12 + "_v3": (iris.X, y)}
    design = {"folds": 3, "repeats": 1, "noise": [0, 0.3], "methods": "ImNB"}
    compare(data, DecisionTreeClassifier(), out=folder, **design)
    pso.stored().write(folder / "pso")
    paper = (folder / "pso/exports/all.tex").read_text("utf-8").split(r"\begin{document}")[1]
    paper = re.sub(r"(\\input|\\includegraphics)\{", r"\1{../pso/exports/", paper)
    report = (folder / "exports/all.tex").read_text("utf-8")
    (folder / "exports/both.tex").write_text(report.replace(r"\end{document}", paper), "utf-8")
    return folder / "exports"


@pytest.mark.parametrize(
    ("engine", "needs"), [("pdflatex", "t2aenc.def"), ("lualatex", "luaotfload.sty")]
)
def test_all_exports_compile_in_captioned_floats_and_fit(exports, engine, needs):
    if not (shutil.which(engine) and shutil.which("pdftotext") and has(needs)):
        pytest.skip(f"needs {engine}, {needs} and pdftotext")
    source = (exports / "both.tex").read_text("utf-8")
    assert all(file.name in source for file in exports.glob("*.pdf") if file.stem != "both")
    assert re.search(r"\\caption.*\n\\input.*table_02.tex}\n\\end{table}", source)
    command = [engine, "-halt-on-error", "-interaction=batchmode", "both"]
    status = subprocess.run(command, cwd=exports, capture_output=True).returncode
    log = (exports / "both.log").read_text(errors="replace")
    assert status == 0, log[-1500:]
    assert not re.findall("Overfull.*|Float too large.*|Missing character.*", log)
    text = subprocess.check_output(["pdftotext", exports / "both.pdf", "-"]).decode()
    assert "80.13±4.41*" in text.replace(" ", "")
    if engine == "lualatex":
        assert all(name in text for name in ("ασθενής", "Щетинистый", "Győr ą"))


def test_a_legend_breaks_no_word_that_fits():
    curves = scores([0, 0.3], ["RandomForestClassifier", *"ABCDEF"])
    figure = plots.plot_noise_curves(curves, width=COLUMN).figure
    assert figure.legends[0].get_texts()[0].get_text() == "RandomForestClassifier"
    plt.close(figure)
    assert wrap("RandomForestClassifier", 1, 8) == "RandomForest\nClassifier"


def test_a_figures_panels_share_their_scale():
    figure = imnb.stored().figure(1)
    ours, theirs = (ax.transData.transform([(1, 0), (4, 0)])[:, 0] for ax in figure.axes)
    assert ours == pytest.approx(theirs)
    plt.close(figure)


def test_a_page_holds_one_figure_at_a_time_and_loads_neither_pyplot_nor_seaborn(tmp_path):
    script = """
import sys, weakref
import pandas as pd
from nbcore import plots
from nbcore.report._page import Page

page, figures, curves = Page("Title"), [], pd.DataFrame({"A": [0.9, 0.8]}, [0, 0.3])
def draw():
    ax = plots.plot_noise_curves(curves)
    figures.append(weakref.ref(ax.figure))
    return ax
page.figure("a", "Curves", draw, png=True)
assert figures[0]() is None
page.write(sys.argv[1])
assert not {"seaborn", "matplotlib.pyplot", "IPython"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", script, tmp_path], check=True)


def test_a_wide_table_is_printed_in_panels_that_have_every_column(tmp_path):
    page, names = Page("Title"), [f"method{i}" for i in range(30)]
    page.table("t", "Caption", scores(2, names))
    on_paper = page.write(tmp_path)[-1].read_text().split('<div class="on-paper">')[1]
    assert on_paper.count("<table>") > 2 and re.findall(r"method\d+", on_paper) == names


@pytest.mark.parametrize("study", [imnb, noise, pso, tuning])
def test_a_partial_run_leads_with_the_full_suites_verdict_and_judges_nothing(study):
    full, sets = study.stored(), ["iris", "wine", "glass", "pso/iris", "pso/wine"]
    part = {"accuracy": full.accuracy.query("dataset in @sets")}
    if study is imnb:
        part["datasets"] = full.datasets.loc[sets[:3]]
    first, rest = replace(full, **part).summary().split("In this run, on ")
    assert "\n".join(full._verdict()) in first and "stored with nbcore" in first
    own = rest.split("\n\n")[0]
    assert "cannot overturn" in own and not re.search("holds|not hold", own)
    assert "In this run" not in full.summary()


@needs_latex
def test_a_table_that_fits_stays_a_bare_tabular(tmp_path):
    tables = [plots.mark_best(scores(["Naive Bayes " + "n" * n], [*"ABCDE"])) for n in range(9, 24)]
    wide = [table.to_latex(width=9999) for table in tables]
    log = compiled(tmp_path, [rf"\setbox0\hbox{{{t}\unskip}}\typeout{{W=\the\wd0}}" for t in wide])
    widths = [float(width) for width in re.findall(r"W=([\d.]+)pt", log)]
    assert min(widths) < 330 and max(widths) > 345
    for table, width, bare in zip(tables, widths, wide, strict=True):
        if not 341 < width < 345:  # kerning is not counted
            assert (bare.strip() in table.to_latex() and "small" not in table.to_latex()) == (
                width < 345
            )


def test_mathematics_is_typeset_only_in_the_names_that_ask_for_it(tmp_path):
    name, table = r"NB $\alpha_1$ & co", scores(["$5 or $6"], [r"NB $\alpha_1$ & co", "B"])
    page = Page("Title", math=[name])
    page.table("t", "Caption", table)
    page.write(tmp_path)
    latex, html = ((tmp_path / f).read_text("utf-8") for f in ("exports/t.tex", "index.html"))
    assert r"NB $\alpha_1$ \& co" in latex and r"\$5 or \$6" in latex
    assert html.count("<math") == 1 and "$5 or $6" in html
    assert r"\$\textbackslash{}alpha\_1\$" in plots.mark_best(table).to_latex()
    with pytest.raises(ValueError, match=r"formula \$\\oops\$ cannot be typeset"):
        Page("Title", math=[r"$\oops$"])


def test_figures_have_a_journals_widths_and_no_type_3_font(tmp_path):
    page, table = Page("Title"), scores(12, LONG)
    curves = table[:2].set_axis([0, 0.3])
    page.figure("a", "Curves", lambda: plots.plot_noise_curves(curves, width=COLUMN))
    page.figure("b", "Ranks", lambda: plots.plot_critical_difference(table, width=PAGE), png=True)
    paths = page.write(tmp_path)
    assert [path.name for path in paths] == ["a.pdf", "b.pdf", "b.png", "all.tex", "index.html"]
    for path, points in zip(paths, (252, 342), strict=False):
        pdf = path.read_bytes()
        assert b"/MediaBox [ 0 0 %d " % points in pdf
        assert b"/FontFile2" in pdf and b"/Type3" not in pdf
    assert not plt.get_fignums() and plt.rcParams["svg.hashsalt"] is None


@pytest.mark.skipif(not any("CJK" in f.name for f in fontManager.ttflist), reason="needs a font")
def test_a_name_gets_a_font_that_has_it(tmp_path):
    figure = plots.plot_noise_curves(scores([0, 0.3], ["朴素贝叶斯", "ナイーブ"])).figure
    figure.savefig(tmp_path / "no warning.png")
    assert all(len(text.get_fontfamily()) > 1 for text in figure.legends[0].get_texts())
    plt.close(figure)


def test_the_page_says_once_that_no_font_has_a_name(tmp_path):
    curves = scores([0, 0.3], ["\U00018b00", "\U00018b01"])  # Khitan, which hardly any font has
    page = Page("Title")
    page.figure("a", "Curves", lambda: plots.plot_noise_curves(curves))
    with pytest.warns(MissingFontWarning, match="install Noto Sans CJK") as caught:
        html = page.write(tmp_path)[-1].read_text("utf-8")
    assert len(caught) == 1 and "install Noto Sans CJK" in html


def test_csv_files_hold_no_formula_and_keep_their_numbers(tmp_path):
    frame = pd.DataFrame({"=a": ["-1.5", "-1+A1", "-"], "n": [-1, 2, 3]}, ["@x", " +y", "z"])
    page = Page("Title")
    page.data("d", frame, index=True)
    assert (
        page.write(tmp_path)[0].read_text("utf-8-sig")
        == ",'=a,n\n'@x,-1.5,-1\n' +y,'-1+A1,2\nz,-,3\n"
    )
    assert unmarked(frame.assign(x=[0.126, np.nan, 1]), 2).cells.iloc[:, 1:].values.tolist() == [
        ["-1", "0.13"],
        ["2", "–"],
        ["3", "1.00"],
    ]


def test_a_rerun_removes_stale_tables_and_keeps_what_the_user_changed(tmp_path):
    def write(*stems):
        page = Page("Title")
        for stem in stems:
            page.table(stem, "Caption", scores(2, ["A"]))
        page.write(tmp_path)

    write("a", "b")
    (tmp_path / "exports/b.tex").write_text("edited")
    (tmp_path / "index.html").write_text("mine")
    with pytest.warns(BackupWarning):
        write("a")
    names = {path.name for path in tmp_path.rglob("[!.]*.*")}
    assert names == {"all.tex", "a.tex", "a.csv", "b.tex", "index.html", "index.backup-1.html"}
