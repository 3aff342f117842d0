import io
import subprocess
import sys
from itertools import combinations

import matplotlib as mpl
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest

from nbcore import plots
from nbcore.stats import friedman_test, holm_test, nemenyi_critical_difference

ODD_NAMES = ["$x$", "_a", "<b>", r"50%_a $\oops{$"]
ZERO_LENGTH = pd.DataFrame([(0.9, 0.8, 0.7, 0.6), (0.9, 0.7, 0.8, 0.6)] * 10, columns=[*"ABCD"])
SKIPS_B = pd.DataFrame([(0.8, 0.79, 0.78)] * 24 + [(0.8, 0.79, 0.99)] * 6, columns=[*"ABC"])


@pytest.fixture(autouse=True)
def close_figures():
    yield
    plt.close("all")


def random_table(k, seed=0, name="M"):
    scores = np.random.default_rng(seed).normal(np.arange(k) / 3, size=(20, k))
    return pd.DataFrame(scores, columns=[f"{i:02}{name}" for i in range(k)])


def parts(ax, kind):
    return [artist for artist in ax.get_children() if (artist.get_gid() or "").startswith(kind)]


def assert_legible(ax, inside):
    ax.figure.draw_without_rendering()
    boxes = [text.get_window_extent() for text in ax.texts]
    for box in boxes:
        assert inside.contains(*box.p0) and inside.contains(*box.p1)
    assert not any(a.overlaps(b) for a, b in combinations(boxes, 2))


def test_a_bar_between_equal_ranks_is_visible():
    ax = plots.plot_critical_difference(ZERO_LENGTH)
    assert [stem.get_xdata()[0] for stem in parts(ax, "stem")] == [1, 2.5, 2.5, 4]
    (bar,) = parts(ax, "bar")
    assert np.mean(bar.get_xdata()) == pytest.approx(2.5)
    assert 10 < bar.get_window_extent().width < 30


def test_a_bar_does_not_claim_a_method_that_it_passes():
    ax = plots.plot_critical_difference(SKIPS_B, test="wilcoxon")
    members = [dots.get_xdata().tolist() for dots in parts(ax, "members")]
    assert members == [[1.2, 2.6], [2.2, 2.6]]
    assert [bar.get_linestyle() for bar in parts(ax, "bar")] == [":", "-"]
    assert "(1) joins only A, C" in [text.get_text() for text in ax.texts]
    assert_legible(ax, ax.figure.bbox)


@pytest.mark.parametrize("test", ["ranks", "wilcoxon", "nemenyi"])
@pytest.mark.parametrize("seed", range(4))
def test_solid_bars_and_dots_are_the_decisions_of_the_test(test, seed):
    table = random_table(7, seed)
    rank = friedman_test(table).ranks
    if test == "nemenyi":
        gap = nemenyi_critical_difference(table)
        alike = [(a, b) for a, b in combinations(rank, 2) if abs(a - b) < gap]
    else:
        rows = holm_test(table, test=test).query("not significant")
        alike = list(zip(rank[rows.a], rank[rows.b], strict=True))
    ax = plots.plot_critical_difference(table, test=test)
    groups = [dots.get_xdata() for dots in parts(ax, "members")]
    joined = {frozenset(pair) for group in groups for pair in combinations(group, 2)}
    assert joined == {frozenset(pair) for pair in alike}
    for bar, group in zip(parts(ax, "bar"), groups, strict=True):
        if bar.get_linestyle() == "-":
            assert rank.between(*bar.get_xdata()).sum() == len(group)


@pytest.mark.parametrize(("k", "name"), [(2, ""), (14, "W" * 28), (14, "i" * 28), (40, "M")])
@pytest.mark.parametrize("test", ["ranks", "nemenyi"])
def test_labels_lie_inside_the_figure_and_meet_no_other(k, name, test):
    ax = plots.plot_critical_difference(random_table(k, name=name), test=test)
    assert len(parts(ax, "label")) == k
    assert_legible(ax, ax.figure.bbox)


@pytest.mark.parametrize(("k", "name", "width"), [(4, "NB", 3.5), (10, "Wide name " * 5, 7)])
def test_a_diagram_of_a_given_width_wraps_its_labels_and_keeps_its_type(k, name, width):
    ax = plots.plot_critical_difference(random_table(k, name=name), width=width)
    assert ax.figure.get_figwidth() == width
    assert parts(ax, "label")[0].get_size() == pytest.approx(8)
    assert_legible(ax, ax.figure.bbox)


@pytest.mark.parametrize("layout", [None, "constrained"])
def test_a_diagram_fits_the_axes_that_it_is_given(layout):
    _, (ax, _) = plt.subplots(2, figsize=(8, 5), layout=layout)
    assert plots.plot_critical_difference(random_table(14, name="Wi" * 14), ax=ax) is ax
    assert_legible(ax, ax.bbox)


def test_all_tied_methods_share_one_bar_and_losses_turn_the_order():
    ax = plots.plot_critical_difference(ZERO_LENGTH * 0, test="wilcoxon")
    assert [dots.get_xdata().tolist() for dots in parts(ax, "members")] == [[2.5] * 4]
    assert_legible(ax, ax.figure.bbox)
    ax = plots.plot_critical_difference(ZERO_LENGTH, greater_is_better=False)
    assert parts(ax, "label")[0].get_text() == "D (1.00)"


FIGURES = {
    "ranks": lambda: plots.plot_critical_difference(ZERO_LENGTH.set_axis(ODD_NAMES, axis=1)),
    "narrow": lambda: plots.plot_critical_difference(
        ZERO_LENGTH.set_axis(ODD_NAMES, axis=1), width=7
    ),
    "noise": lambda: plots.plot_noise_curves(pd.DataFrame(np.eye(2, 4), [0, 0.3], ODD_NAMES)),
    "credal": lambda: plots.plot_credal_set([3, 1, 0], 2, labels=["$x$ _a", *ODD_NAMES[2:]]),
}


@pytest.mark.parametrize("kind", FIGURES)
def test_figures_save_unclipped_with_literal_names_and_change_no_setting(kind):
    before = dict(mpl.rcParams)
    figure = FIGURES[kind]().figure
    assert dict(mpl.rcParams) == before
    pdf, svg = io.BytesIO(), io.StringIO()
    figure.savefig(pdf, format="pdf")
    with mpl.rc_context({"svg.fonttype": "none"}):
        figure.savefig(svg, format="svg")
    assert pdf.getvalue().startswith(b"%PDF")
    for name in ODD_NAMES:
        assert name.replace("<b>", "&lt;b&gt;") in svg.getvalue()
    figure.draw_without_rendering()
    drawn, page = figure.get_tightbbox(), figure.bbox_inches.padded(0.01)
    assert page.contains(*drawn.p0) and page.contains(*drawn.p1)


def test_noise_curves_run_from_low_to_high_rates():
    ax = plots.plot_noise_curves(pd.DataFrame({"ImNB": [70, 80]}, index=[0.3, 0.0]))
    assert ax.lines[0].get_xydata().tolist() == [[0, 80], [0.3, 70]]
    assert ax.lines[0].get_color() == plots.method_colors(["ImNB"])["ImNB"]
    assert [label.get_text() for label in ax.get_xticklabels()] == ["0%", "30%"]


def test_the_credal_set_has_the_right_corners_and_points():
    ax = plots.plot_credal_set([6, 2, 0], 2)

    def probabilities(xy):
        third = xy[:, 1] / np.sqrt(0.75)
        second = xy[:, 0] - third / 2
        return np.column_stack([1 - second - third, second, third])

    corners = probabilities(ax.patches[-1].get_xy()[:3])
    assert 10 * corners == pytest.approx(np.array([[8, 2, 0], [6, 4, 0], [6, 2, 2]]))
    points = {line.get_label(): probabilities(line.get_xydata())[0] for line in ax.lines}
    assert points["maximum entropy"] == pytest.approx([0.6, 0.2, 0.2])
    assert points["relative frequencies"] == pytest.approx([0.75, 0.25, 0])
    unseen = plots.plot_credal_set([0, 0, 0], 1)
    assert "relative frequencies" not in [line.get_label() for line in unseen.lines]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: plots.plot_critical_difference(SKIPS_B, test="t"), "'nemenyi'"),
        (lambda: plots.plot_critical_difference(SKIPS_B.shift()), "'A' on 0 is missing"),
        (lambda: plots.plot_noise_curves(SKIPS_B), "noise rates such as 0.3"),
        (lambda: plots.plot_credal_set([1, 2], 1), "three classes"),
        (lambda: plots.mark_best(SKIPS_B, axis=2), "axis"),
        (lambda: plots.mark_best(SKIPS_B.reset_index(names="Unnamed: 0")), "row index"),
        (lambda: plots.mark_best(SKIPS_B, decimals=-1), "decimals"),
    ],
)
def test_a_refusal_leaves_no_figure_behind(call, message):
    with pytest.raises(ValueError, match=message):
        call()
    assert not plt.get_fignums()


def test_colours_are_fixed_and_distinct():
    own = plots.method_colors(["mNB", "Laplace NB"])
    names = ["mNB (m=8)", "Laplace NB (Gaussian)", "mNB", *range(60)]
    colors = plots.method_colors(names)
    assert list(colors) == names
    assert (colors["mNB"], colors["Laplace NB (Gaussian)"]) == (own["mNB"], own["Laplace NB"])
    assert len(set(colors.values())) == len(names)


def test_marks_follow_the_printed_figures():
    table = pd.DataFrame([[80.001, 80.004, 79, 78, np.nan], [0.1 + 0.2, 0.3, -1e-9, 1, 1]])
    assert plots.mark_best(table).places.to_numpy().tolist() == [[1, 1, 2, 0, 0], [2, 2, 0, 1, 1]]
    lowest = plots.mark_best(table, greater_is_better=False, axis=0)
    assert lowest.places.loc[1].tolist() == [1] * 5
    assert (lowest.cells.loc[0, 4], lowest.cells.loc[1, 2]) == ("–", "0.00")


def test_a_marked_table_is_never_truncated():
    table = pd.DataFrame(
        np.arange(3000).reshape(100, 30), index=[f"{'x' * 80}{i}" for i in range(100)]
    )
    marked = plots.mark_best(table, decimals=0)
    for text in (repr(marked), marked._repr_html_(), marked.to_latex()):
        assert "..." not in text
        assert "1515" in text and "x" * 80 + "50" in text


def test_names_stay_text_in_html_and_latex():
    index = pd.MultiIndex.from_tuples([("[a]", "x&y")], names=["<i>", None])
    marked = plots.mark_best(pd.DataFrame([[3, 2, 1, "<hr>"]], index, ODD_NAMES), decimals=0)
    page, latex = marked._repr_html_(), marked.to_latex()
    assert page.count("<b>") == page.count("<i>") == 1
    for text in ("<b>3</b>", "<i>2</i>", "&lt;b&gt;", "&lt;hr&gt;", "x&amp;y"):
        assert text in page
    assert r"{[}a{]} & x\&y & \textbf{3} & \textit{2} & 1 & \ensuremath{<}hr" in latex
    assert r"\$x\$ & \_a &" in latex
    assert r"50\%\_a \$\textbackslash{}oops\{\$" in latex


def test_importing_plots_is_light():
    check = "import sys, nbcore.plots; sys.exit(bool({'seaborn', 'numba'} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", check]).returncode == 0


def test_each_group_of_columns_can_have_its_own_best():
    side = pd.DataFrame({"A": [1.0], "B": [2.0], "C": [3.0]})
    table = pd.concat({"ours": side, "published": side + 10}, axis=1)
    text = repr(plots.mark_best(table, decimals=0, by_group=True))
    assert text.split()[-6:] == ["1", "*2*", "**3**", "11", "*12*", "**13**"]


def test_the_heat_map_prints_each_share_but_zero():
    names = ["$a^$", "b", "no rows"]
    ax = plots.plot_transition(pd.DataFrame([[999, 1, 0], [1, 3, 0], [0, 0, 0]], names, names))
    ax.figure.draw_without_rendering()
    assert [text.get_text() for text in ax.texts] == ["100%", "<1%", "25%", "75%"]
    assert [label.get_text() for label in ax.get_xticklabels()] == names
