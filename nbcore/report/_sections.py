"""The report: advice first, then each measure's tables and tests, then data and methods."""

import re
from collections.abc import Sequence
from functools import partial, reduce
from itertools import cycle
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from .. import plots
from .._support.prose import count, failure_notes, joined, p_value, percent
from ..datasets._dataset import Dataset, facts, of_kind, without_warnings
from ..plots._style import new_axes, new_figure
from ..plots._text import COLUMN, MARKERS, PAGE, SMALL, legend_below, text_width, wrap
from ..robust._noise_models import describe_noise
from ..stats import friedman_test
from ..study import StudyResults
from ..study._noise import corrupts_features
from ._analysis import ALPHA, MANY_SETS, Analysis, advice, by_data_set
from ._page import Page, unmarked
from ._protocol import Protocol
from ._wins import wins_table

_UNTESTED = "No test is possible, since fewer than two methods have scores."
# More would bury the page; confusion.csv has them all.
_MOST_SETS, _MOST_CLASSES = 12, 30
_BINS, _ROWS_A_BIN = 10, 30


def report(datasets: Sequence[Dataset], analyses: list[Analysis], protocol: Protocol) -> Page:
    """Put the page together."""
    names, results = [dataset.name for dataset in datasets], analyses[0].results
    kind = "attribute" if corrupts_features(protocol.noise_model) else "label"
    page = Page(
        f"Classifiers under {kind} noise",
        joined(names) if len(names) < MANY_SETS else count(len(names), "data set"),
        name="report.html",
        kind="compare",
        math=protocol.methods if protocol.math else (),
    )
    page.verdict(*advice(analyses))
    for lead, error in failure_notes(results.failures):
        page.warning(f", and has no mean score where it did. {error}", lead)
    for warning in protocol.renamed:
        page.warning(f"{warning}.")
    for data in datasets:
        for note in of_kind(data.notes, "warning"):
            page.warning(f"{note.message}.", f"{data.name}: ")
        for note in of_kind(data.notes, "groups"):
            page.text(f"{data.name}: {note}")
    if any(protocol.rates):  # the advice holds for this kind of noise alone
        page.text(describe_noise(protocol.noise_model))
    if each := by_data_set(analyses):
        page.table("advice", *each)
    page.data("scores", results.scores, "has the score of every fold.")

    for i, analysis in enumerate(analyses):
        slug = re.sub(r"[^A-Za-z0-9]+", "-", analysis.measure.key)[:30].strip("-")
        _Measure(page, analysis, f"m{i + 1}-{slug}_" if i else "", protocol.math).add()
    add_predictions(page, results, list(protocol.methods), protocol.math)
    add_choices(page, results.choices)

    page.section("Data")
    for data in datasets:
        first, *rest = *facts(data), *without_warnings(data.notes)
        if len(datasets) < MANY_SETS:
            page.heading(data.name)
            page.items([first, *rest])
        else:
            page.items(rest, fold=f"{data.name}: {first}")
    page.section("Methods")
    page.text(protocol.paragraph(datasets, any(len(analysis.tests) for analysis in analyses)))
    return page


class _Measure(NamedTuple):
    """Writes the section of one measure, whose files start with `prefix`."""

    page: Page
    analysis: Analysis
    prefix: str
    math: bool

    def add(self) -> None:
        measure = self.analysis.measure
        self.page.section(measure.title)
        if measure.caveat:
            self.page.warning(measure.caveat)
        self.page.items(self.analysis.findings() or ["No method has a full set of scores."])
        self._scores()
        self._robustness()
        self.page.heading(f"Tests of {measure.name}")
        (self._t_tests if self.analysis.few else self._rank_tests)()
        if len(self.analysis.tests):
            self._wins()

    @property
    def _parts(self) -> list[tuple[str | None, str, str]]:
        """What gets its own curves and tables: a data set, its files' suffix and its caption."""
        names = self.analysis.datasets
        each = [(name, suffix, f"on {name}") for name, suffix in suffixes(names).items()]
        together = [(None, "", f"over the {len(names)} data sets")]
        return [*together * (len(names) > 1), *each * self.analysis.few]

    def _scores(self) -> None:
        page, analysis, measure = self.page, self.analysis, self.analysis.measure
        page.text("In the tables the highest score is bold, and the second highest italic.")
        for dataset, suffix, where in self._parts:
            means, caption = analysis.means(dataset), f"Mean {measure.name} {where}."
            if means.notna().any(axis=None):
                options: dict[str, Any] = {
                    "ylabel": measure.title,
                    "width": COLUMN,
                    "math": self.math,
                }
                draw = partial(plots.plot_noise_curves, means, **options)
                page.figure(f"{self.prefix}noise{suffix}", caption, draw)
            page.table(f"{self.prefix}means{suffix}", caption, _by_method(means))
        for rate, table in {} if analysis.few else analysis.tables.items():
            marked = plots.mark_best(table.rename_axis(index="Data set", columns=None), decimals=4)
            caption = f"Mean {measure.name} on each data set at {percent(rate)} noise."
            page.table(f"{self.prefix}scores_{_stem(rate)}", caption, marked, fold=True)

    def _wins(self) -> None:
        analysis = self.analysis
        control = analysis.control(None) or analysis.controls[0]
        self.page.heading(f"Wins and losses by {analysis.measure.name}")
        if not analysis.few:
            self.page.text(
                "Each mark is about its own data set. Which method is better in general is for "
                "the tests on ranks above to say."
            )
        for i, rate in enumerate(analysis.tables):
            caption = (
                f"{analysis.measure.title} at {percent(rate)} noise, as the mean ± the standard "
                "deviation over the folds."
            )
            table = wins_table(analysis, rate, control)
            marked = table.cells + table.marks
            stem = f"{self.prefix}wins_{_stem(rate)}"
            self.page.table(stem, caption, table, fold=i > 0, csv=marked)

    def _robustness(self) -> None:
        tables = [(self.analysis.ela(name), *rest) for name, *rest in self._parts]
        if all(table is None for table, *_ in tables):
            return
        self.page.heading(f"Robustness of {self.analysis.measure.name}")
        self.page.text(
            "The Equalized Loss of Accuracy (ELA) is (1 − noisy score) / clean score, here from "
            "the means above. Lower is better, and bold: a method must start high and stay high."
        )
        for table, suffix, where in tables:
            if table is not None:
                marked = _by_method(table, greater_is_better=False)
                caption = f"ELA of {self.analysis.measure.name} {where}."
                self.page.table(f"{self.prefix}ela{suffix}", caption, marked)

    def _t_tests(self) -> None:
        page, tests, name = self.page, self.analysis.tests, self.analysis.measure.name
        if tests.empty:
            return page.text(_UNTESTED)
        page.text(
            f"A test on ranks needs at least {MANY_SETS} data sets, so each is tested by itself "
            "with the corrected resampled t-test, which allows for the overlap of training folds. "
            "Its findings hold for that data set only. These are the tests of the advice, with "
            "Holm's correction for all pairs of methods. Each interval is drawn at the level at "
            "which Holm's procedure stopped, so it is at least as wide as a 95% interval, and "
            "leaves out 0 exactly when the difference is significant. A "
            "difference that is not significant is no proof that two methods are equal."
        )
        colors = plots.method_colors(self.analysis.means().columns)
        for dataset, suffix, where in self._parts:
            rows = tests[tests["dataset"] == dataset]
            if rows.empty:
                continue
            lead = f"The lead in {name} of {rows['a'].iloc[0]} over each other method {where}"
            caption = f"{lead}. It is significant where its interval leaves out 0."
            draw = partial(plot_differences, rows, colors, self.math)
            page.figure(f"{self.prefix}differences{suffix}", caption, draw)
            columns = {
                "Noise": rows["noise"].map(percent),
                "Against": rows["b"],
                "Lead": rows["difference"].map("{:+z.4f}".format),
                "Margin": rows["margin"].map("{:.4f}".format),
            }
            caption = f"{lead}. The interval is the lead ± the margin."
            page.table(f"{self.prefix}tests{suffix}", caption, _test_table(rows, columns))

    def _rank_tests(self) -> None:
        page, analysis = self.page, self.analysis
        page.text(
            "The methods are ranked on each data set; 1 is best. A bar joins methods that Holm's "
            f"test cannot tell apart at the {ALPHA} level; that is no proof that they are equal."
            + " With under ten data sets, the tests are approximate and miss small differences."
            * (len(analysis.datasets) < 10)
        )
        for rate, whole in analysis.tables.items():
            table = analysis.observations(None, rate)
            at = f"by {analysis.measure.name} at {percent(rate)} noise"
            if failed := [name for name in whole if name not in table]:
                page.text(f"Left out {at}, for having failed on a data set: {joined(failed)}.")
            if table.shape[1] < 2:
                page.text(_UNTESTED)
                continue
            test = friedman_test(table)
            caption = (
                f"Mean ranks {at}. Friedman's test, as Demšar's χ² with no correction for ties: "
                f"{test.statistic:.2f} (p = {test.pvalue:.2g}). Iman and Davenport's F: "
                f"{test.iman_davenport_statistic:.2f} (p = {test.iman_davenport_pvalue:.2g})."
            )
            short = table.shape[1] <= 7 and text_width(table.columns, SMALL, self.math) < 0.8
            options: dict[str, Any] = {
                "alpha": ALPHA,
                "width": COLUMN if short else PAGE,
                "math": self.math,
            }
            draw = partial(plots.plot_critical_difference, table, **options)
            page.figure(f"{self.prefix}ranks_{_stem(rate)}", caption, draw)
            rows = analysis.tests[analysis.tests["noise"] == rate]
            pairs = _test_table(rows, {"Better ranked": rows["a"], "Against": rows["b"]})
            caption = f"Holm's test of all pairs, {at}."
            page.table(f"{self.prefix}tests_{_stem(rate)}", caption, pairs, fold=True)


def _by_method(table: pd.DataFrame, greater_is_better: bool = True) -> plots.MarkedTable:
    columns = pd.MultiIndex.from_product([["Noise"], table.index.map(percent)])
    table = table.T.set_axis(columns, axis=1).rename_axis(index="Method")
    return plots.mark_best(table, axis=0, decimals=4, greater_is_better=greater_is_better)


def _stem(rate: float) -> str:
    return "noise" + percent(rate).rstrip("%").replace(".", "-")


def _test_table(tests: pd.DataFrame, columns: dict[str, pd.Series]) -> pd.DataFrame:
    """Add the verdicts to some columns, of which the first two name the rows."""
    verdicts = {
        "p": tests["p"].map(p_value),
        "Holm's p": tests["p_holm"].map(p_value),
        "Significant": tests["significant"].map({True: "yes", False: "no"}),
    }
    return pd.DataFrame(columns | verdicts).set_index(list(columns)[:2])


def suffixes(names: list[str]) -> dict[str, str]:
    """Give each data set an ending for the names of its files."""
    slugs = [re.sub(r"[^A-Za-z0-9]+", "-", name)[:40] for name in names]
    endings = [f"_{i}-{slug}".replace("--", "-").rstrip("-") for i, slug in enumerate(slugs, 1)]
    return dict(zip(names, endings if len(names) > 1 else [""], strict=True))


def add_predictions(page: Page, results: StudyResults, methods: list[str], math: bool) -> None:
    """Add each class's recall, the confusion matrices and the reliability diagrams."""
    rows, endings = results.predictions, suffixes(list(results.scores["dataset"].unique()))
    page.section("Errors by class")
    predicted = set(rows["method"].unique())
    if missing := [method for method in methods if method not in predicted]:
        page.text(
            f"There are no predictions of {joined(missing)}. A method has none if it failed, if "
            "its scores were stored without them, or if they would not fit in memory."
        )
    if rows.empty:
        return
    keys = ["dataset", "noise", "method", "true", "predicted"]
    counts = rows.groupby(keys, sort=False, observed=True).size()
    page.data("confusion", counts.reset_index(name="rows"), "has every confusion matrix.")
    page.text(
        "These are the predictions of the first repeat, in which each row is tested once, at the "
        "lowest and the highest rate of noise."
    )
    rates = sorted({rows["noise"].min(), rows["noise"].max()})
    rows = rows[keys].assign(confidence=_confidence(rows))[rows["noise"].isin(rates)]
    sets = dict(list(rows.groupby("dataset", sort=False, observed=True)))
    shown = [name for name in sets if sets[name]["true"].nunique() <= _MOST_CLASSES][:_MOST_SETS]
    for name in shown:
        _add_classes(page, sets[name], f"on {name}", endings[name])
    if len(shown) < len(sets):
        page.text(
            f"The page shows up to {_MOST_SETS} data sets of up to {_MOST_CLASSES} classes. "
            "confusion.csv has the rest."
        )

    page.section("Reliability")
    page.text(
        "A method's confidence in a row is its highest probability. The rows are sorted by it into "
        "bins of equal size. A curve below the diagonal is overconfident, and one above it too "
        "modest. Methods without probabilities are left out."
    )
    parts = {(f"on {name}", endings[name]): part for name, part in sets.items()}
    if len(sets) > 4:
        parts = {(f"over the rows of all {len(sets)} data sets", ""): rows}
    colors = plots.method_colors(methods)
    for (where, ending), part in parts.items():
        if not (bins := reliability(part)).empty:
            draw = partial(plot_reliability, bins, colors, math)
            page.figure(f"reliability{ending}", f"Accuracy against confidence {where}.", draw)


def _add_classes(page: Page, rows: pd.DataFrame, where: str, ending: str) -> None:
    classes = pd.Index([*rows["true"].unique(), *rows["predicted"].unique()]).unique()
    classes = sorted(classes, key=lambda c: (isinstance(c, str), c))
    methods, rates = rows["method"].unique().tolist(), sorted(rows["noise"].unique())
    counts = rows.groupby(["method", "true", "noise", "predicted"], observed=True).size()
    cells = pd.MultiIndex.from_product([methods, classes, rates, classes])
    counts = counts.reindex(cells, fill_value=0).to_numpy()
    counts = counts.reshape(len(methods), len(classes), len(rates), len(classes))
    names, noise = list(map(str, classes)), [f"{percent(rate)} noise" for rate in rates]
    columns = pd.MultiIndex.from_product([noise, names])

    hits, sizes = np.einsum("mcrc->mrc", counts), np.einsum("mcrp->mrc", counts)
    recall = (hits / np.where(sizes, sizes, np.nan)).reshape(len(methods), -1)
    table = pd.DataFrame(recall, pd.Index(methods, name="Method"), columns)
    marked = plots.mark_best(table, axis=0, decimals=3)
    page.table(f"recall{ending}", f"Recall of each class {where}.", marked)

    index = pd.MultiIndex.from_product([methods, names], names=["Method", "True class"])
    table = unmarked(pd.DataFrame(counts.reshape(len(index), -1), index, columns), 0)
    right = np.tile(np.eye(len(classes), dtype=int), (len(methods), len(rates)))
    caption = f"Confusion matrices {where}: the rows of each true class, by predicted class."
    marked = plots.MarkedTable(table.cells, table.places + right)
    page.table(f"confusion_matrices{ending}", caption, marked, fold=True)


def _confidence(rows: pd.DataFrame) -> np.ndarray:
    """Return each row's highest probability, a column at a time, since most may be sparse."""
    columns = (rows[name].to_numpy(float) for name in rows if name.startswith("proba_"))
    return reduce(np.fmax, columns, np.full(len(rows), np.nan))


def reliability(rows: pd.DataFrame) -> pd.DataFrame:
    """Return the mean confidence and the accuracy of each bin, by noise rate and method."""
    right = rows["true"].to_numpy(object) == rows["predicted"].to_numpy(object)
    points = rows[["noise", "method", "confidence"]].assign(accuracy=right).dropna()
    curves = points.groupby(["noise", "method"], sort=False, observed=True)["confidence"]
    bins = (curves.transform("size") // _ROWS_A_BIN).clip(2, _BINS)
    # Equal confidences share a bin.
    points["bin"] = np.ceil(curves.rank(pct=True) * bins)
    means = points.groupby(["noise", "method", "bin"], sort=False, observed=True).mean()
    return means.reset_index()


def add_choices(page: Page, choices: pd.DataFrame) -> None:
    """Add the commonest value of each tuned parameter."""
    if choices.empty:
        return
    page.section("Tuned parameters")
    page.data("choices", choices, "has the tuned parameters of every fold.")
    keys = ["dataset", "noise", "method"]
    cells: dict[tuple[str, ...], dict[tuple[str, str], str]] = {}
    for (dataset, rate, method), folds in choices.groupby(keys, sort=False, observed=True):
        for name, values in folds.drop(columns=[*keys, "repeat", "fold"]).items():
            shares = values.astype(object).map(_value).value_counts(normalize=True)
            if list(shares.index) != ["nan"]:  # another method's parameter
                row = cells.setdefault((method, str(name), dataset), {})
                row["Noise", percent(rate)] = f"{shares.index[0]} ({shares.iloc[0]:.0%})"
    if not cells:
        return
    table = pd.DataFrame(cells).T.rename_axis(["Method", "Parameter", "Data set"])
    table = table.sort_index(level=[0, 1], sort_remaining=False)
    caption = "The value that tuning chose most often, and in what share of the folds."
    page.table("tuned", caption, table)


def _value(value: object) -> str:
    return f"{value:.4g}" if isinstance(value, float) else " ".join(str(value).split())


def plot_differences(tests: pd.DataFrame, colors: dict[str, str], math: bool) -> Axes:
    """Draw the control's lead over each other method, with its interval, at each noise rate."""
    rates, rivals = pd.Index(tests["noise"].unique()), list(tests["b"].unique())
    width = COLUMN if len(rates) * len(rivals) <= 28 else PAGE
    ax = new_axes(width, 2.4)
    ax.axhline(0, color="black", lw=0.8)
    pens, bars, step = _pens(colors), [], min(0.15, 0.75 / len(rivals))
    for i, name in enumerate(rivals):
        rows = tests[tests["b"] == name]
        x = rates.get_indexer(rows["noise"]) + step * (i - (len(rivals) - 1) / 2)
        bar = ax.errorbar(x, rows["difference"], rows["margin"], ls="", **pens[name])
        bars.append(bar.lines[0])
    ax.set_xticks(range(len(rates)), map(percent, rates))
    ax.set_xlim(-0.5, len(rates) - 0.5)
    ax.grid(False, axis="x")
    ax.set_xlabel("Noise in the training rows")
    ax.set_ylabel(wrap(f"Lead of {tests['a'].iloc[0]}", 1.9, SMALL, math), parse_math=math)
    legend_below(ax, bars, rivals, math)
    return ax


def plot_reliability(bins: pd.DataFrame, colors: dict[str, str], math: bool) -> Axes:
    """Draw each method's accuracy against its confidence, with a panel for each noise rate."""
    rates = sorted(bins["noise"].unique())
    figure = new_figure(PAGE if len(rates) > 1 else COLUMN, 2.8)
    (axes,) = figure.subplots(1, len(rates), sharex=True, sharey=True, squeeze=False)
    pens, lines = _pens(colors), {}
    low = min(bins["confidence"].min(), 0.9)
    for ax, rate in zip(axes, rates, strict=True):
        ax.plot([low, 1], [low, 1], color="grey", lw=0.8, ls="--")
        for name, curve in bins[bins["noise"] == rate].groupby("method", observed=True):
            curve = curve.sort_values("confidence")
            (lines[name],) = ax.plot(curve["confidence"], curve["accuracy"], **pens[name])
        ax.set(title=f"{percent(rate)} noise", xlabel="Confidence")
    axes[0].set_ylabel("Accuracy")
    names = [name for name in colors if name in lines]
    legend_below(axes[0], [lines[name] for name in names], names, math)
    return axes[0]


def _pens(colors: dict[str, str]) -> dict[str, dict]:
    """Draw each method as on the curves."""
    methods = zip(colors.items(), cycle(MARKERS))
    return {name: {"color": c, "marker": m, "ms": 3.5, "lw": 1.1} for (name, c), m in methods}
