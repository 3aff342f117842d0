"""Do the ImNB paper's conclusions survive other kinds of noise? This study is the project's own."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from .. import plots
from .._checks import check_choice
from .._encoding import encode_labels
from ..datasets import Dataset
from ..robust._noise_models import (
    borderline_label_noise,
    instance_label_noise,
    matrix_label_noise,
    pair_label_noise,
)
from ..stats import equalized_loss, friedman_test
from . import imnb
from ._reproduction import BaseReproduction, Claim, Figures, Tables, select, verdict
from ._running import Experimenter, FirstFolds, load, load_crowd, under, with_run_options

__all__ = ["Reproduction", "claims", "common_class_noise", "reproduce", "stored"]

SHOWN = ["Classical NB", "Laplace NB", "MDL + MixedNB", "mNB", "ImNB"]
Accuracies = Callable[[float], pd.DataFrame]  # from a noise rate to data sets by methods


def common_class_noise(
    y: Any, rate: float, *, classes: Any = None, random_state: Any = None
) -> Any:
    """Add matrix noise that favours common classes, by a matrix that any data set can have.

    A label of the largest class is two thirds as likely to change as any other, and the new
    classes are drawn in proportion to their sizes.

    Parameters
    ----------
    y, rate, classes, random_state
        As in :func:`nbcore.matrix_label_noise`.

    Returns
    -------
    Series or ndarray
        The noisy labels.

    Examples
    --------
    >>> y = np.repeat(["well", "ill"], [750, 250])
    >>> changed = common_class_noise(y, 0.18, random_state=0) != y
    >>> int(changed[:750].sum()), int(changed[750:].sum())
    (120, 60)
    """
    classes, labels = encode_labels(y, classes)
    sizes = np.bincount(labels[labels >= 0], minlength=len(classes))
    others = sizes * (1 - np.eye(len(classes)))
    matrix = others / others.sum(axis=1, keepdims=True).clip(1)
    matrix[sizes.argmax()] *= 2 / 3
    return matrix_label_noise(y, rate, matrix=matrix, classes=classes, random_state=random_state)


NOISE_MODELS = {
    "uniform": imnb.paper_noise,
    "pair": pair_label_noise,
    "matrix": common_class_noise,
    "borderline": borderline_label_noise,
    "instance": instance_label_noise,
}


def sets_for(kind: str, datasets: list[Dataset]) -> list[Dataset]:
    """Choose the sets for a kind of noise: with two classes, pair noise is uniform noise."""
    return [data for data in datasets if kind != "pair" or len(data.y.cat.categories) > 2]


def run_kinds(run: Experimenter, datasets: list[Dataset], crowd: list[Dataset]) -> pd.DataFrame:
    """Return a row for each kind, data set and noise rate, with each method's accuracy."""
    methods, cv = imnb.methods("corrected"), FirstFolds()
    true_labels = [replace(data, noisy_y=None) for data in crowd]
    parts = {"clean": run.means(methods, datasets + true_labels, cv=cv)}
    for kind, model in NOISE_MODELS.items():
        if sets := sets_for(kind, datasets):
            parts[kind] = run.means(methods, sets, cv=cv, noise=imnb.NOISE[1:], noise_model=model)
    if crowd:
        wrong = {data.name: round(np.mean(data.noisy_y != data.y), 4) for data in crowd}
        means = run.means(methods, crowd, cv=cv)
        parts["crowd"] = means.assign(noise=means["dataset"].map(wrong))
    rows, keys = under("kind", parts), ["kind", "dataset", "noise"]
    table = rows.pivot(index=keys, columns="method", values="accuracy")
    table = table.loc[pd.MultiIndex.from_frame(rows[keys].drop_duplicates()), list(methods)]
    return table.round(6).rename_axis(columns=None).reset_index()


def count_mistakes(crowd: list[Dataset]) -> pd.DataFrame:
    """Count the rows of each true class that people gave each class."""
    counts = [
        (data.name, true, given, ((data.y == true) & (data.noisy_y == given)).sum())
        for data in crowd
        for true, given in product(data.y.cat.categories, repeat=2)
    ]
    return pd.DataFrame(counts, columns=["dataset", "true", "given", "rows"])


def shown(table: pd.DataFrame, noise: float) -> pd.DataFrame:
    """Keep the main methods, with the m that the paper chose for this rate of uniform noise."""
    return table.rename(columns={f"mNB (m={imnb.PAPER_M[noise]})": "mNB"})[SHOWN]


def judge_injected(accuracies: Accuracies) -> pd.DataFrame:
    """Put the four tables before the judge of the paper's own ledger."""
    tables = {noise: accuracies(noise).rename_axis(columns="method") for noise in imnb.NOISE}
    cells = pd.concat(tables, names=["noise"]).stack().rename("accuracy").reset_index()
    datasets = imnb.stored("corrected").datasets.loc[tables[0.0].index]
    study = imnb.Reproduction(cells.assign(protocol="corrected", paper=float("nan")), datasets)
    rows = imnb.claims(corrected=study).set_index("claim")
    return rows.rename(columns={"corrected_protocol": "evidence"})


def judge_crowd(accuracies: Accuracies) -> pd.DataFrame:
    """Judge what needs no test. A crowd's labels stand for the paper's highest rate."""
    clean, noisy = accuracies(0.0), accuracies(0.3)
    best = [_best_m(clean), _best_m(noisy)]
    before, after = shown(clean, 0.0).mean(), shown(noisy, 0.3).mean()
    over_baselines = after[["mNB", "ImNB"]].min() - after[SHOWN[:2]].max()
    over_mnb = after["ImNB"] - after["mNB"]
    steadiest = equalized_loss(before / 100, after / 100).drop("MDL + MixedNB").idxmin()
    checks = {
        "The best m grows with the noise": (f"best m {best[0]}, {best[1]}", best[1] > best[0]),
        "mNB and ImNB beat both baselines in mean accuracy": _lead(over_baselines),
        "ImNB is always more accurate than tuned mNB": _lead(over_mnb),
        "ImNB is the most robust, by ELA": (f"lowest ELA: {steadiest}", steadiest == "ImNB"),
    }
    rows = {claim: (text, verdict([holds])) for claim, (text, holds) in checks.items()}
    return pd.DataFrame(rows, index=["evidence", "verdict"]).T.rename_axis("claim")


def _best_m(table: pd.DataFrame) -> int:
    ranks = friedman_test(table.filter(like="mNB (m=").round(2)).ranks
    return int(ranks.idxmin().removeprefix("mNB (m=").removesuffix(")"))


def _lead(points: float) -> tuple[str, bool]:
    return f"lead {points:+.2f} points", points > 0


@dataclass(frozen=True, eq=False, repr=False)
class Reproduction(BaseReproduction):
    """The ImNB paper's methods under each kind of noise, from :func:`reproduce` or :func:`stored`.

    Attributes
    ----------
    accuracy : DataFrame
        Columns ``kind``, ``dataset`` and ``noise``, then the accuracy in percent of each method
        of the corrected protocol. The kind "clean" has the true labels. For "crowd", ``noise`` is
        the share of labels that people got wrong.
    mistakes : DataFrame
        For each crowd ``dataset``, how many ``rows`` of a ``true`` class were ``given`` each class.
    """

    accuracy: pd.DataFrame
    mistakes: pd.DataFrame
    _folder = "noise"

    @property
    def kinds(self) -> list[str]:
        """The kinds of noise that were run; "crowd" is real noise."""
        return [kind for kind in self.accuracy["kind"].unique() if kind != "clean"]

    def table(self, kind: str, noise: float = 0.3) -> pd.DataFrame:
        """Return the accuracy of every method under one kind of noise.

        Parameters
        ----------
        kind : {"uniform", "pair", "matrix", "borderline", "instance", "crowd"}
            The kind.
        noise : {0.0, 0.1, 0.2, 0.3}, default=0.3
            The rate. 0 gives the same sets with their true labels; otherwise a crowd's labels
            have the rate that they have.

        Returns
        -------
        DataFrame
            Data sets by methods, in percent.
        """
        check_choice("kind", kind, self.kinds)
        if noise not in imnb.NOISE:
            raise ValueError(f"noise must be one of {imnb.NOISE}; got {noise!r}")
        kinds = self.accuracy.set_index("dataset").groupby("kind")
        rows = kinds.get_group(kind)
        if noise == 0:
            rows = kinds.get_group("clean").loc[rows.index.unique()]
        elif kind != "crowd":
            rows = rows[rows["noise"] == noise]
        return rows.drop(columns=["kind", "noise"])

    def means(self, noise: float = 0.3) -> pd.DataFrame:
        """Return the main methods' mean accuracy, where mNB has the paper's m for this rate.

        Parameters
        ----------
        noise : {0.0, 0.1, 0.2, 0.3}, default=0.3
            As in :meth:`table`.

        Returns
        -------
        DataFrame
            Kinds by methods. Pair noise and the crowd have data sets of their own, so compare a
            row with the same row of ``means(0)``.
        """
        means = {kind: shown(self.table(kind, noise), noise).mean() for kind in self.kinds}
        return pd.DataFrame(means).T.rename_axis("kind")

    def transition(self, dataset: str) -> pd.DataFrame:
        """Count how a crowd labelled each class, for :func:`nbcore.plots.plot_transition`.

        Parameters
        ----------
        dataset : {"dog-7", "dog-4", "dog-2", "bird-10"}
            The data set.

        Returns
        -------
        DataFrame
            True classes by given ones.
        """
        rows = select(self.mistakes, dataset=dataset)
        return rows.pivot(index="true", columns="given", values="rows")

    def verdicts(self) -> pd.DataFrame:
        """Judge each of the paper's conclusions under each kind of noise.

        Returns
        -------
        DataFrame
            Conclusions by kinds: "holds", "holds in part" or "does not hold". Four sets are too
            few for the paper's tests, so claims of significance are "not tested" on the crowd's.
        """
        grid = pd.DataFrame({kind: rows["verdict"] for kind, rows in self._judged.items()})
        return grid.loc[self._judged["uniform"].index].fillna("not tested")

    @cached_property
    def _judged(self) -> dict[str, pd.DataFrame]:
        judges = dict.fromkeys(NOISE_MODELS, judge_injected) | {"crowd": judge_crowd}
        return {kind: judges[kind](partial(self.table, kind)) for kind in self.kinds}

    def _title(self) -> str:
        sets = self.accuracy.groupby("kind")["dataset"].nunique()
        crowd = f" and {sets['crowd']} labelled by a crowd" if "crowd" in sets else ""
        return (
            f"The ImNB paper's conclusions under other noise, on {sets['uniform']} of its data "
            f"sets{crowd}"
        )

    def _verdict(self) -> list[str]:
        return [f"{claim}. {_by_verdict(row)}." for claim, row in self.verdicts().iterrows()]

    def _sample_verdict(self) -> list[str]:
        return ["The tables of evidence set this run's figures beside the full suite's verdicts."]

    def _tables(self) -> Tables:
        lists = "; lists run from the lowest noise to the highest"
        crowd = ", or on the crowd's labels" if "crowd" in self.kinds else ""
        verdicts = (self._sampled or self).verdicts()
        whose = " on the full suite" if self._sampled else ""
        tables = {
            "verdicts": (f"The verdicts{whose}, by the corrected protocol", verdicts, 0),
            "means_clean": ("Mean accuracy (%) of each kind's sets, clean", self.means(0), 2),
            "means_noisy": (f"The same at 30% noise{crowd}", self.means(), 2),
        }
        for kind, rows in self._judged.items():
            caption = f"The evidence under {kind} noise, on {len(self.table(kind))} sets{lists}"
            table = rows[["evidence"]].assign(**{f"verdict{whose}": verdicts[kind]})
            tables[f"evidence_{kind}"] = (caption, table, 0)
        return tables

    def _figures(self) -> Figures:
        def curves(kind: str) -> Any:
            means = {rate: self.means(rate).loc[kind] for rate in imnb.NOISE}
            return plots.plot_noise_curves(pd.DataFrame(means).T, ylabel="Mean accuracy (%)")

        figures: Figures = {
            f"curves_{kind}": (f"Accuracy under {kind} noise", partial(curves, kind))
            for kind in self.kinds
            if kind != "crowd"
        }
        for name in self.mistakes["dataset"].unique():
            draw = partial(plots.plot_transition, self.transition(name))
            figures[f"transition_{name}"] = (f"How the crowd labelled {name}", draw)
        return figures


def _by_verdict(verdicts: pd.Series) -> str:
    groups = verdicts.groupby(verdicts, sort=False)
    return "; ".join(f"{word}: {', '.join(kinds.index)}" for word, kinds in groups).capitalize()


@with_run_options
def reproduce(run: Experimenter, suite: str) -> Reproduction:
    """Run the ImNB paper's corrected protocol under each kind of noise, on ``robust.FirstFolds()``.

    The full suite is the paper's 75 data sets and the crowd's four.
    """
    datasets, crowd = load("imnb", suite), load_crowd(suite)
    return Reproduction(run_kinds(run, datasets, crowd), count_mistakes(crowd))


def stored() -> Reproduction:
    """Load our results on all the sets, as ``nbcore reproduce noise --suite full`` wrote them.

    Returns
    -------
    Reproduction
    """
    return Reproduction._stored()


def claims(study: Reproduction | None = None, *, kind: str | None = None) -> pd.DataFrame:
    """Judge the ImNB paper's conclusions under noise that it did not try, in the ledger's form.

    Parameters
    ----------
    study : Reproduction, optional
        Our results; by default the stored ones.
    kind : {"uniform", "pair", "matrix", "borderline", "instance", "crowd"}, optional
        Give the figures for this kind. By default each row sums up all kinds but uniform: it
        holds, or does not hold, if it does so under every kind that could test it.

    Returns
    -------
    DataFrame
        The columns of :func:`nbcore.papers.imnb.claims`.
    """
    study = study or stored()
    printed = study._judged["uniform"]["published_evidence"]
    if kind is None:
        grid, where = study.verdicts().drop(columns="uniform"), "other kinds of noise"
        found = {claim: (_by_verdict(row), _overall(row)) for claim, row in grid.iterrows()}
    else:
        check_choice("kind", kind, study.kinds)
        rows, where = study._judged[kind], f"{kind} noise"
        found = {claim: (row["evidence"], row["verdict"]) for claim, row in rows.iterrows()}
    return pd.DataFrame(
        Claim(f"{claim}, under {where}", f"uniform noise: {printed[claim]}", "not run", *judged)
        for claim, judged in found.items()
    )


def _overall(verdicts: pd.Series) -> str:
    words = set(verdicts) - {"not tested"}
    return words.pop() if len(words) == 1 else "holds in part"
