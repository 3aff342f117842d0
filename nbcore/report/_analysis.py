"""What may be said of a comparison's scores: the measures, their tests, and the advice.

The advice picks its leader after the scores are seen, so its tests are corrected for every pair.
Findings, tables and intervals are drawn from those same tests, and so cannot contradict it.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from itertools import combinations
from typing import Any, NamedTuple

import pandas as pd
from scipy.stats import t as student

from .._support.prose import joined, percent
from ..stats import (
    TTestResult,
    corrected_t_test,
    equalized_loss,
    friedman_test,
    holm_adjust,
    holm_test,
)
from ..study import StudyResults

ALPHA = 0.05
MANY_SETS = 5  # with fewer, ranks across data sets say next to nothing
_COLUMNS = ["dataset", "noise", "a", "b", "difference", "margin", "p", "p_holm", "significant"]
MOST_SETS = 12  # more are a benchmark, in which no single one needs advice
_NAMES = {
    "roc_auc": "AUC",
    "neg_log_loss": "negative log loss",
    "neg_brier_score": "negative Brier score",
    "neg_size": "negative set size",
    "f1": "F1",
    "f1_macro": "macro F1",
}
_FRACTIONS = ("accuracy", "f1", "precision", "recall", "jaccard", "roc_auc", "u65", "u80")
_PRIOR_IS_BEST = ("accuracy", "balanced_accuracy", "roc_auc", "neg_log_loss", "neg_brier_score")
_CHANCE = "no method is significantly better than guessing"
_ONE_CLASS = "always answering with one class"
_BEST_BY = {
    "coverage": "always answering with every class",
    "worst_class_coverage": "always answering with every class",
    "determinacy": _ONE_CLASS,
    "neg_size": _ONE_CLASS,
}


class Measure(NamedTuple):
    """A scorer, or its name, under the key that it has in the results."""

    key: str
    scorer: Any
    named_by_user: bool = False

    @property
    def name(self) -> str:
        """The measure as it is called in a sentence."""
        if self.named_by_user:
            return self.key
        if isinstance(self.scorer, str):
            return _NAMES.get(self.key, self.key.replace("_", " "))
        return self.key.strip("<>").replace("_", " ")

    @property
    def title(self) -> str:
        """The measure as it is called on an axis."""
        return (
            self.name if re.fullmatch(r"u\d+", self.name) else self.name[:1].upper() + self.name[1:]
        )

    @property
    def may_be_fraction(self) -> bool:
        """Whether it can lie on the scale from 0 to 1 that ELA assumes."""
        return not isinstance(self.scorer, str) or any(f in self.scorer for f in _FRACTIONS)

    @property
    def guesses(self) -> dict[str, str]:
        """The strategies of scikit-learn's ``DummyClassifier`` that may score best, by name."""
        ways = {"Always guessing the commonest class": "prior"}
        if self.scorer not in _PRIOR_IS_BEST:  # it has a poor macro F1, say
            ways["Guessing each class as often as it occurs"] = "stratified"
            ways["Guessing each class equally often"] = "uniform"
        return ways

    @property
    def caveat(self) -> str:
        """Why the highest score need not be the best method's, or "" if it is."""
        if trick := isinstance(self.scorer, str) and _BEST_BY.get(self.scorer):
            return f"{self.title} alone does not say which method is better: {trick} wins."
        return ""


def measures(scoring: Any, scorers: Mapping[str, Any]) -> list[Measure]:
    """Describe the scorers that a study has made of `scoring`."""
    return [
        Measure(key, s, isinstance(scoring, Mapping) and key != s) for key, s in scorers.items()
    ]


@dataclass(frozen=True)
class Analysis:
    """One measure's scores. `Comparison` documents the methods that it passes on."""

    measure: Measure
    results: StudyResults
    controls: list[str]
    guesses: StudyResults | None = None  # of classifiers that ignore the features, on these folds
    _families: dict[tuple, pd.DataFrame] = field(default_factory=dict, init=False, repr=False)

    @cached_property
    def scores(self) -> pd.DataFrame:
        """The score of each fold."""
        scores = self.results.scores
        return scores[scores["measure"] == self.measure.key] if "measure" in scores else scores

    @cached_property
    def tables(self) -> dict[float, pd.DataFrame]:
        """The mean scores, data sets by methods, at each rate from the lowest."""
        rates = sorted(self.scores["noise"].unique().tolist())
        return {rate: self.results.table(rate, self.measure.key) for rate in rates}

    @cached_property
    def datasets(self) -> list[str]:
        """The data sets' names."""
        return list(self.scores["dataset"].unique())

    @property
    def few(self) -> bool:
        """Whether each data set is tested by itself."""
        return len(self.datasets) < MANY_SETS

    @property
    def scopes(self) -> list[str | None]:
        """What is tested: each data set, or None for all together."""
        return [*self.datasets] if self.few else [None]

    def means(self, dataset: str | None = None) -> pd.DataFrame:
        """Return the mean scores, rates by methods."""
        if dataset is not None and dataset not in self.datasets:
            raise ValueError(f"there is no data set {dataset!r}; there are {self.datasets}")
        rows = self.datasets if dataset is None else [dataset]
        means = {rate: table.loc[rows].mean(skipna=False) for rate, table in self.tables.items()}
        return pd.DataFrame(means).T.rename_axis(index="noise")

    def ela(self, dataset: str | None = None) -> pd.DataFrame | None:
        """Return the Equalized Loss of Accuracy, where the measure has one."""
        means = self.means(dataset)
        fractions = self.scores["score"].dropna().between(0, 1).all()
        if not (self.measure.may_be_fraction and fractions and 0 in means.index):
            return None
        means = means.loc[:, means.notna().all() & (means.loc[0.0] > 0)]
        losses = {rate: equalized_loss(means.loc[0.0], means.loc[rate]) for rate in means.index[1:]}
        return None if means.empty or not losses else pd.DataFrame(losses).T.rename_axis("noise")

    def observations(self, scope: str | None, rate: float) -> pd.DataFrame:
        """Return the folds' or the data sets' scores, of the methods that have them all."""
        table = self.tables[rate] if scope is None else self._folds.loc[scope, rate]
        return table.loc[:, table.abs().lt(float("inf")).all()]

    def all_pairs(self, scope: str | None, rate: float) -> pd.DataFrame:
        """Test every pair of methods, with Holm's correction."""
        if (scope, rate) not in self._families:
            table = self.observations(scope, rate)
            tests = pd.DataFrame(columns=_COLUMNS)
            if table.shape[1] > 1:
                tests = _rank_tests(table) if scope is None else _t_tests(table)
            self._families[scope, rate] = tests.assign(dataset=scope, noise=rate)[_COLUMNS]
        return self._families[scope, rate]

    def against(self, method: str, scope: str | None, rate: float) -> pd.DataFrame:
        """Return the tests of `all_pairs` that have this method, turned so that it is ``a``."""
        tests = self.all_pairs(scope, rate)
        turned = tests.assign(a=tests["b"], b=tests["a"], difference=-tests["difference"])
        both = pd.concat([tests, turned]).sort_index(kind="stable")
        return both[both["a"] == method]

    def control(self, scope: str | None) -> str | None:
        """Return the first of the controls that has a full set of scores at some rate."""
        ran = {method for rate in self.tables for method in self.observations(scope, rate)}
        return next((method for method in self.controls if method in ran), None)

    @cached_property
    def tests(self) -> pd.DataFrame:
        """Holm's test on ranks, or with few data sets the control's rows of the t-tests."""
        parts = [
            self.against(control, scope, rate) if self.few else self.all_pairs(scope, rate)
            for scope in self.scopes
            if (control := self.control(scope)) is not None
            for rate in self.tables
        ]
        parts = [part for part in parts if len(part)]
        return pd.concat(parts, ignore_index=True) if parts else pd.DataFrame(columns=_COLUMNS)

    def guess(self, dataset: str) -> pd.Series | None:
        """Return the folds' scores of the best way to guess, if there is one."""
        if self.guesses is None or self.measure.caveat:
            return None
        folds = Analysis(self.measure, self.guesses, []).observations(dataset, 0.0)
        folds = folds.filter(list(self.measure.guesses))
        return None if folds.empty else folds[folds.mean().idxmax()]

    def learnt(self, scope: str | None, rate: float) -> bool:
        """Tell whether any method is significantly better than guessing, on any of these sets."""
        if scope is None:
            return any(self.learnt(name, rate) for name in self.datasets)
        guess, folds = self.guess(scope), self.observations(scope, rate)
        if guess is None or folds.empty:
            return True  # nothing speaks against it
        tests = [_t_test(folds[method], guess) for method in folds]
        one_sided = [test.pvalue / 2 if test.difference > 0 else 1 for test in tests]
        return bool(holm_adjust(one_sided).min() <= ALPHA)

    def findings(self) -> list[str]:
        """Say for each rate which method leads, and what the tests support."""
        sentences = []
        for scope in self.scopes:
            for rate, means in self.means(scope).iterrows():
                if self.observations(scope, rate).empty:
                    continue
                standing = _standing(self, scope, rate)
                where = f"On {scope} at" if len(self.scopes) > 1 else "At"
                failed = [method for method in means.index if method not in standing.order]
                sentences.append(
                    f"{where} {percent(rate)} noise, {standing.lead}"
                    + (f" Failed, and so not tested: {joined(failed)}." if failed else "")
                    + f" {_CHANCE.capitalize()}." * (not standing.learnt)
                    + self._verdict(scope, rate)
                )
        return sentences

    @cached_property
    def _folds(self) -> pd.DataFrame:
        index = ["dataset", "noise", "repeat", "fold"]
        folds = self.scores.pivot(index=index, columns="method", values="score")
        return folds[self.scores["method"].unique()].sort_index()

    def _verdict(self, scope: str | None, rate: float) -> str:
        """Say whom the control significantly beats and trails."""
        control, tests = self.control(scope), self.all_pairs(scope, rate)
        if control not in {*tests["a"], *tests["b"]}:
            return ""
        found = tests[tests["significant"]]
        ahead = found["difference"] > 0 if self.few else pd.Series(True, found.index)
        winners, losers = found["a"].where(ahead, found["b"]), found["b"].where(ahead, found["a"])
        words = ("higher", "lower") if self.measure.caveat else ("better", "worse")
        sides = zip(words, (losers[winners == control], winners[losers == control]), strict=True)
        parts = [f"{side} than {joined(names)}" for side, names in sides if len(names)]
        if not parts:
            return f" No method differs significantly from {control}."
        return f" {control} {'is' if self.few else 'ranks'} significantly {', and '.join(parts)}."


def _t_test(a: pd.Series, b: pd.Series) -> TTestResult:
    return corrected_t_test(a.to_numpy(), b.to_numpy(), test_size=1 / len(a.index.unique("fold")))


def _t_tests(folds: pd.DataFrame) -> pd.DataFrame:
    """Test all pairs on one data set. An interval leaves out 0 just if its pair is significant."""
    pairs = list(combinations(folds, 2))
    found = [_t_test(folds[a], folds[b]) for a, b in pairs]
    tests = pd.DataFrame(pairs, columns=["a", "b"])
    tests = tests.assign(difference=[t.difference for t in found], p=[t.pvalue for t in found])
    tests["p_holm"] = holm_adjust(tests["p"])
    tests["significant"] = tests["p_holm"] <= ALPHA
    # Holm's procedure stopped at this level: the significant p are below it, and the rest above.
    level = ALPHA / max(1, (~tests["significant"]).sum())
    quantile = student.isf(level / 2, len(folds) - 1)
    return tests.assign(margin=[quantile * test.standard_error for test in found])


def _rank_tests(table: pd.DataFrame) -> pd.DataFrame:
    tests, means = holm_test(table, alpha=ALPHA), table.mean()
    difference = means[tests["a"]].to_numpy() - means[tests["b"]].to_numpy()
    return tests.assign(difference=difference, margin=float("nan"))


class _Standing(NamedTuple):
    """The methods on one data set, or across all, at one rate."""

    order: dict[str, int]  # each one's place, from the first; ties share theirs
    beaten: list[str]  # those that are significantly behind any other
    outright: bool  # whether the leaders themselves beat all of those
    learnt: bool  # whether any beats guessing
    lead: str
    evidence: str

    @property
    def leaders(self) -> list[str]:
        return [method for method, place in self.order.items() if place == 1]

    @property
    def contenders(self) -> list[str]:
        return [method for method in self.order if method not in self.beaten]

    def choice(self) -> str:
        """Say what to use, as the end of a sentence."""
        leaders, tie = self.leaders, len(self.leaders) > 1
        them = "them" if tie else "it"
        if not self.learnt:
            return _CHANCE
        if len(self.order) == 1:
            return f"only {leaders[0]} has scores"
        if len(leaders) == len(self.order):
            return "all methods tie"
        if not self.beaten:
            lead = f"{joined(leaders)} {'tie for the lead' if tie else 'leads'}"
            return f"{lead}, but no method is significantly behind {them}"
        use = f"use {joined(leaders, 'or')}"
        if close := self.contenders[len(leaders) :]:
            use += ", which tie" * tie
            return f"{use}, though {joined(close)} cannot be told apart from {them}"
        if not self.outright:
            return f"{use}: every other method is significantly behind some method"
        verb = "tie, and are" if tie else "is"
        return f"{use}, which {verb} significantly better than every other method"


def advice(analyses: list[Analysis]) -> list[str]:
    """Advise by the first measure that can rank methods. The first sentence is the answer."""
    usable = [analysis for analysis in analyses if not analysis.measure.caveat]
    if not usable:
        return ["These scores cannot choose a method; add u65 or u80.", analyses[0].measure.caveat]
    main, *others = usable
    low, *_, high = [*main.tables, max(main.tables)]
    found = _standings(main, low)
    if not found:
        return ["No advice can be given, since no method has a full set of scores."]
    at = f" at {percent(low)} noise" if low else ""
    lines = [_answer(found, at, main.measure.name)]
    for scope, standing in found.items():
        lines.append(
            f"{_on(scope, main)}{standing.lead}{standing.evidence}{_guessing(main, scope)}"
        )
    if high > low and (noisy := _standings(main, high)):
        lines.append(f"With {percent(high)} noise added: {_choices(noisy, main)}.")
    for other in others:
        if standings := _standings(other, low):
            lines.append(f"By {other.measure.name}{at}: {_choices(standings, other)}.")
    if any(len(standing.order) > 1 for standing in found.values()):
        lines.append(
            f"These tests are at the {ALPHA} level, and allow for every pair of methods. Where "
            "they tell nothing apart, more data still might."
        )
    return lines


def by_data_set(analyses: list[Analysis]) -> tuple[str, pd.DataFrame] | None:
    """Return a caption and a table of the advice for each of several data sets by itself."""
    main = next((analysis for analysis in analyses if not analysis.measure.caveat), None)
    if main is None or main.few or len(main.datasets) > MOST_SETS:
        return None
    rate, rows = min(main.tables), {}
    for name in main.datasets:
        if main.observations(name, rate).shape[1] > 1:
            standing = _standing(main, name, rate)
            leaders = "; ".join(standing.leaders) if standing.learnt else "none beats guessing"
            rows[name] = leaders, "; ".join(standing.beaten) or "none"
    table = pd.DataFrame.from_dict(rows, "index", columns=["Leader", "Significantly beaten"])
    caption = (
        f"Each data set by itself, by {main.measure.name} at {percent(rate)} noise: the corrected "
        "resampled t-test, with Holm's correction for all pairs."
    )
    return (caption, table.rename_axis("Data set")) if rows else None


def _answer(found: dict[str | None, _Standing], at: str, by: str) -> str:
    standings = [standing for standing in found.values() if standing.learnt]
    if not standings:
        return f"On this data{at}, {_CHANCE} by {by}, so that measure recommends none."
    if chance := [scope for scope, standing in found.items() if not standing.learnt]:
        left = {scope: standing for scope, standing in found.items() if standing.learnt}
        rest_of_it = f"As for {joined(left)}: {_answer(left, at, by)}"
        return f"On {joined(chance)}{at}, {_CHANCE} by {by}. {rest_of_it}"
    methods = list(dict.fromkeys(m for standing in standings for m in standing.order))
    if len(methods) == 1:
        return f"There is nothing to choose: only {methods[0]} has a full set of scores."
    if not any(standing.beaten for standing in standings):
        leaders = dict.fromkeys(m for standing in standings for m in standing.leaders)
        lead = f"{joined(leaders)} {'leads' if len(leaders) == 1 else 'lead'}"
        lead += ", but that may be chance"
        if any(len(standing.leaders) > 1 for standing in standings):
            lead = "None leads alone"
        return (
            f"No method can be told apart from the best on this data{at}. {lead}, so cost or "
            "simplicity may decide."
        )
    if len(standings) == 1:
        return f"On this data{at}, {standings[0].choice()}."
    safe = [m for m in methods if all(m in standing.contenders for standing in standings)]
    if not safe:
        return f"No one method suits all these data sets{at}; choose for each."
    places = {m: sum(standing.order[m] for standing in standings) for m in safe}
    best = [m for m in safe if places[m] == min(places.values())]
    rest = sorted(set(safe) - set(best), key=lambda m: (places[m], safe.index(m)))
    return (
        f"Use {joined(best, 'or')}: on every data set{at} {'each' if best[1:] else 'it'} leads, or "
        "cannot be told from the leader." + (f" The same holds for {joined(rest)}." if rest else "")
    )


def _standings(analysis: Analysis, rate: float) -> dict[str | None, _Standing]:
    ran = [scope for scope in analysis.scopes if not analysis.observations(scope, rate).empty]
    return {scope: _standing(analysis, scope, rate) for scope in ran}


def _standing(analysis: Analysis, scope: str | None, rate: float) -> _Standing:
    table, name = analysis.observations(scope, rate), analysis.measure.name
    means, learnt = table.mean(), analysis.learnt(scope, rate)
    if len(means) == 1:
        lead = f"{table.columns[0]} has a mean {name} of {means.iloc[0]:.4f}."
        return _Standing({table.columns[0]: 1}, [], True, learnt, lead, "")
    ranks = friedman_test(table).ranks if scope is None else -means
    places = ranks.round(12).rank(method="min").astype(int).sort_values(kind="stable")
    leaders, others = places.index[places == 1], places.index[places > 1]
    tests = [analysis.against(leader, scope, rate).set_index("b") for leader in leaders]
    behind = [method for method in others if all(t.at[method, "significant"] for t in tests)]
    # A steadier method may beat one that the leader does not.
    found = analysis.all_pairs(scope, rate).query("significant")
    losers = {max(pair, key=places.get) for pair in zip(found["a"], found["b"], strict=True)}
    beaten = [method for method in others if method in losers]

    first, tie = leaders[0], len(leaders) > 1
    best = f"the highest mean {name} ({means[first]:.4f})"
    if scope is None:
        best = f"the best mean rank by {name} ({ranks[first]:.2f})"
    lead, evidence = f"{joined(leaders)} {'share' if tie else 'has'} {best}.", ""
    if len(others):
        second, test = others[0], tests[0].loc[others[0]]
        sure = "Holm's p < 0.0001" if test.p_holm < 0.0001 else f"Holm's p = {test.p_holm:.2g}"
        evidence = f" Next is {second} ({ranks[second]:.2f}; {sure})."
        if scope is not None:
            size = f"{test.difference:.4f} ± {test.margin:.4f}"
            evidence = f" The lead over {second} is {size} ({sure})."
        evidence += f" Significantly behind {'them' if tie else 'it'}: "
        evidence += f"{joined(behind) if behind else 'none'}."
        if rest := [method for method in beaten if method not in behind]:
            evidence += f" Significantly behind another method: {joined(rest)}."
    return _Standing(places.to_dict(), beaten, behind == beaten, learnt, lead, evidence)


def _choices(standings: dict[str | None, _Standing], analysis: Analysis) -> str:
    return "; ".join(
        f"on {scope}, {standing.choice()}" if len(analysis.scopes) > 1 else standing.choice()
        for scope, standing in standings.items()
    )


def _on(scope: str | None, analysis: Analysis) -> str:
    return f"On {scope}, " if len(analysis.scopes) > 1 else ""


def _guessing(analysis: Analysis, scope: str | None) -> str:
    """Give the score that needs no features, which shows whether anything was learnt."""
    guess = None if scope is None else analysis.guess(scope)
    return "" if guess is None else f" {guess.name} scores {guess.mean():.4f}."
