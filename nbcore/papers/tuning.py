"""Does tuning m improve mNB and ImNB? The ImNB paper expects so; the study is the project's own."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from .._checks import check_choice
from ..folds import WekaStratifiedKFold
from ..naive_bayes import ImpreciseMEstimateNB, MEstimateNB
from ..stats import wilcoxon_p
from ..study import StudyResults
from ..study._tuning import TunedNB
from . import imnb
from ._reproduction import BaseReproduction, Claim, Tables, select, verdict
from ._running import Experimenter, load, with_run_options

__all__ = ["Reproduction", "claims", "reproduce", "stored"]

M_VALUES = range(1, 21)
DEFAULT_M = 4
RULES = {"mNB": MEstimateNB, "ImNB": ImpreciseMEstimateNB}
PUBLISHED = "published ImNB"  # the form that gives the printed tables; run with fixed m only
KEYS = ["dataset", "noise"]
DEFAULT, BY_LEVEL, INNER = f"fixed m = {DEFAULT_M}", "other sets", "inner CV"
_UNTESTED = "none: a remark in Section 4.1"


def methods() -> dict[str, Any]:
    """Return the classifiers by name."""
    rules = RULES | {PUBLISHED: type(imnb.methods("published")["ImNB"])}
    fixed = {f"{name} (m={m})": rule(m) for name, rule in rules.items() for m in M_VALUES}
    # Of equal scores the first wins, so tuning leaves the default only for a reason.
    grid = {"m": sorted(M_VALUES, key=lambda m: abs(m - DEFAULT_M))}
    inner = WekaStratifiedKFold(5)
    return fixed | {name: TunedNB(rule(), grid, cv=inner) for name, rule in RULES.items()}


def tables(results: StudyResults) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return the accuracies and the chosen m, with a row for each rule, data set and noise rate."""
    # Ranks need every m, so a data set on which a fit failed is left out.
    failed = set(results.failures["dataset"])
    scores, chosen = (t[~t["dataset"].isin(failed)] for t in (results.scores, results.choices))
    if scores.empty:
        raise ChildProcessError(f"no data set is complete: {results.failures['error'].iloc[0]}")
    return _accuracy(scores), _choices(chosen)


def _accuracy(scores: pd.DataFrame) -> pd.DataFrame:
    folds = scores.pivot(index=[*KEYS, "fold"], columns="method", values="score")
    parts = {}
    for rule in [*RULES, PUBLISHED]:
        fixed = pd.DataFrame({f"m={m}": folds[f"{rule} (m={m})"] for m in M_VALUES})
        ways = fixed.assign(inner_cv=folds.get(rule, float("nan")), best_in_fold=fixed.max(axis=1))
        parts[rule] = 100 * ways.groupby(KEYS).mean()
    # Six decimals keep every real difference and drop those of summation order.
    return pd.concat(parts, names=["rule"]).round(6).reset_index()


def _choices(chosen: pd.DataFrame) -> pd.DataFrame:
    table = chosen.pivot(index=["method", *KEYS], columns="fold", values="m").astype(int)
    return table.add_prefix("fold_").rename_axis(index=["rule", *KEYS], columns=None).reset_index()


@dataclass(frozen=True, eq=False, repr=False)
class Reproduction(BaseReproduction):
    """mNB and ImNB with fixed and with tuned m, from :func:`reproduce` or :func:`stored`.

    Attributes
    ----------
    accuracy : DataFrame
        Columns ``rule``, ``dataset`` and ``noise``, then the accuracy in percent for each m from
        1 to 20, for the m of ``inner_cv``, and for the m that is ``best_in_fold`` on the test rows.
        The rule "published ImNB" is that of the published protocol, and has no inner CV.
    choices : DataFrame
        Columns ``rule``, ``dataset`` and ``noise``, then the m that inner CV chose in each fold.
    """

    accuracy: pd.DataFrame
    choices: pd.DataFrame
    _folder = "tuning"

    def table(self, rule: str = "ImNB", noise: float = 0.0) -> pd.DataFrame:
        """Return the accuracy that each way of choosing m reports.

        Parameters
        ----------
        rule : {"ImNB", "mNB", "published ImNB"}, default="ImNB"
            The classifier.
        noise : {0.0, 0.1, 0.2, 0.3}, default=0.0
            The noise level.

        Returns
        -------
        DataFrame
            Data sets by ways, in percent. Three are honest: "fixed m = 4", the m with the best
            mean rank on the "other sets" at this noise level, and "inner CV". Those that start
            with "test" choose on the very rows that grade them, so they leak.
        """
        rows = select(self.accuracy, rule=rule, noise=noise).set_index("dataset")
        fixed = rows[[f"m={m}" for m in M_VALUES]]
        ranks = fixed.round(2).rank(axis=1, ascending=False)
        best_elsewhere = (ranks.sum() - ranks).idxmin(axis=1)
        ways = {
            DEFAULT: rows[f"m={DEFAULT_M}"],
            BY_LEVEL: pd.Series({name: fixed.at[name, m] for name, m in best_elsewhere.items()}),
            INNER: rows["inner_cv"],
            "test, one m for all": fixed[ranks.sum().idxmin()],
            "test, m per data set": fixed.max(axis=1),
            "test, m per fold": rows["best_in_fold"],
        }
        return pd.DataFrame(ways).rename_axis("dataset").dropna(axis=1, how="all")

    def means(self, rule: str = "ImNB") -> pd.DataFrame:
        """Return the mean of :meth:`table` at each noise level.

        Parameters
        ----------
        rule : {"ImNB", "mNB", "published ImNB"}, default="ImNB"
            The classifier.

        Returns
        -------
        DataFrame
            Ways by noise levels, in percent.
        """
        return pd.DataFrame({f"{r:.0%}": self.table(rule, r).mean() for r in imnb.NOISE})

    def gains(self, way: str = INNER, rule: str = "ImNB") -> pd.DataFrame:
        """Compare one way of choosing m with the default, m = 4.

        Parameters
        ----------
        way : str, default="inner CV"
            A column of :meth:`table`.
        rule : {"ImNB", "mNB", "published ImNB"}, default="ImNB"
            The classifier.

        Returns
        -------
        DataFrame
            For each noise level, the mean ``gain`` in points, the data sets that it ``wins`` and
            ``loses``, and ``p`` of a two-sided Wilcoxon test.
        """
        rows = {}
        for noise in imnb.NOISE:
            table = self.table(rule, noise)
            check_choice("way", way, list(table))
            gain = (table[way] - table[DEFAULT]).round(4)
            p = wilcoxon_p(gain.to_numpy())
            rows[noise] = (gain.mean(), (gain > 0).sum(), (gain < 0).sum(), p)
        columns = ["gain", "wins", "loses", "p"]
        return pd.DataFrame.from_dict(rows, orient="index", columns=columns).rename_axis("noise")

    def _title(self) -> str:
        return f"Tuning m, on {self.accuracy['dataset'].nunique()} of the ImNB paper's data sets"

    def _verdict(self) -> list[str]:
        rows = claims(self).itertuples()
        return [f"{row.claim}: {row.verdict} ({row.corrected_protocol})." for row in rows]

    def _sample_verdict(self) -> list[str]:
        return [
            f"Tuning ImNB's m {how}: {_judged(self.gains(way))[0]}."
            for way, how in {BY_LEVEL: "to the noise level", INNER: "by inner CV"}.items()
        ]

    def _tables(self) -> Tables:
        caption = "Mean accuracy (%) of {} by noise level; m chosen on the test rows is a leak"
        return {f"means_{r.lower()}": (caption.format(r), self.means(r), 2) for r in RULES}


@with_run_options
def reproduce(run: Experimenter, suite: str) -> Reproduction:
    """Run mNB and ImNB with each m from 1 to 20, and with m chosen by inner 5-fold CV.

    The folds are the first of the ImNB paper's ten 10-fold runs, and the noise is the paper's.
    Inner CV sees the noisy labels only; of equal scores it takes the m nearest to 4.
    """
    design = {"noise": imnb.NOISE, "noise_model": imnb.paper_noise, "cv": WekaStratifiedKFold(10)}
    return Reproduction(*tables(run.study(methods(), load("imnb", suite), **design)))


def stored() -> Reproduction:
    """Load our results on all 75 sets, as ``nbcore reproduce tuning --suite full`` wrote them.

    Returns
    -------
    Reproduction
    """
    return Reproduction._stored()


def claims(study: Reproduction | None = None) -> pd.DataFrame:
    """Judge the ImNB paper's remark that tuning m to the level of noise would improve ImNB.

    The first row takes it as written: one m for each noise level, chosen on the other data sets.
    The second chooses m in each training fold. A noise level passes if the mean gain over m = 4
    is positive, and significant at 0.05 by Wilcoxon's test.

    Parameters
    ----------
    study : Reproduction, optional
        By default the stored results on the 75 data sets.

    Returns
    -------
    DataFrame
        The columns of :func:`nbcore.papers.imnb.claims`.
    """
    study = study or stored()
    as_published, _ = _judged(study.gains(BY_LEVEL, PUBLISHED))
    by_level, by_set = _judged(study.gains(BY_LEVEL)), _judged(study.gains(INNER))
    return pd.DataFrame(
        [
            Claim("Tuning m to the noise level improves ImNB", _UNTESTED, as_published, *by_level),
            Claim("Tuning m by inner CV improves ImNB", _UNTESTED, "not run", *by_set),
        ]
    )


def _judged(gains: pd.DataFrame) -> tuple[str, str]:
    better = (gains["gain"] > 0) & (gains["p"] <= 0.05)
    points = ", ".join(f"{gain:+.2f}" for gain in gains["gain"])
    levels = ", ".join(f"{noise:.0%}" for noise in gains.index[better])
    where = f"{levels} noise" if levels else "no noise level"
    return f"gain {points} points; a significant gain at {where}", verdict(better)
