"""Structure, weights, selection or a filter: what improves naive Bayes? The project's own study."""

import argparse
from pathlib import Path
from typing import Any

import pandas as pd
from scipy.stats import wilcoxon
from sklearn.pipeline import make_pipeline

from .._support.output import check_folder, printing_backups, writing_folder
from .._support.paths import DATA
from ..baselines._one_dependence import AODE, HiddenNB, TreeAugmentedNB
from ..datasets import Dataset
from ..datasets._export import spreadsheet
from ..folds import WekaStratifiedKFold
from ..naive_bayes import MEstimateNB
from ..robust._filters import FilteredClassifier
from ..robust._nb import RobustNB
from ..robust._weighted import WeightedNB
from ..selection import CFSSelector
from ..stats import holm_adjust
from . import imnb
from ._reproduction import Claim, pivot, select, verdict
from ._running import Experimenter, load

__all__ = ["claims", "gains", "methods", "run", "stored", "table"]

NOISE = (0.0, 0.3)
M = 4  # ImNB's default, for every model and noise level
LARGE = 2000  # rows; one fold of such a set tests as many as a typical small set has
STRUCTURES = {"AODE": AODE, "HNB": HiddenNB, "TAN": TreeAugmentedNB}
FILTERS = {"ENN + NB": "enn", "EF + NB": "ensemble", "IPF + NB": "iterative"}

# Each claim's pairs, of a method and the rival that it should beat, and its noise levels.
CLAIMS = {
    "Extending the structure improves naive Bayes": ([(s, "NB") for s in STRUCTURES], NOISE),
    "Weighting the features improves naive Bayes": ([("WeightedNB", "NB")], NOISE),
    "Selecting features by CFS improves naive Bayes": ([("CFS + NB", "NB")], NOISE),
    "Structure helps more than weights": ([(s, "WeightedNB") for s in STRUCTURES], NOISE),
    "The m-estimate beats textbook smoothing": ([("mNB", "NB")], NOISE),
    "The m-estimate improves the larger models": ([(f"m{s}", s) for s in STRUCTURES], NOISE),
    "Under noise, a filter improves naive Bayes": ([(f, "NB") for f in FILTERS], NOISE[1:]),
    "Under noise, a filter beats the m-estimate": ([(f, "mNB") for f in FILTERS], NOISE[1:]),
    "Under noise, a filter beats RobustNB": ([(f, "RobustNB") for f in FILTERS], NOISE[1:]),
}


def methods() -> dict[str, Any]:
    """Return the classifiers by name. "NB" has Laplace's smoothing of P(x | c), on MDL bins.

    Returns
    -------
    dict
    """
    nb = imnb.methods("corrected")["MDL + MixedNB"]
    return {
        "NB": nb,
        **{name: model() for name, model in STRUCTURES.items()},
        "WeightedNB": WeightedNB(),
        "CFS + NB": make_pipeline(CFSSelector(), nb),
        "mNB": MEstimateNB(M),
        **{f"m{name}": model(M) for name, model in STRUCTURES.items()},
        **{name: FilteredClassifier(nb, method) for name, method in FILTERS.items()},
        "RobustNB": RobustNB(),
    }


def run(datasets: list[Dataset], **options: Any) -> pd.DataFrame:
    """Score the methods in five folds, once, with the ImNB paper's noise and classes.

    Parameters
    ----------
    datasets : list of Dataset
        One of 2,000 rows or more gets only the first fold.
    **options
        ``n_jobs``, ``progress`` and ``results_dir``, as in :func:`nbcore.run_study`.

    Returns
    -------
    DataFrame
        Columns ``dataset``, ``noise``, ``method`` and ``accuracy``, in percent.
    """
    study, parts = Experimenter(noise=NOISE, noise_model=imnb.paper_noise, **options), []
    for data in datasets:
        folds: Any = WekaStratifiedKFold(5)
        if len(data.X) >= LARGE:
            folds = [next(folds.split(data.X, data.y))]
        parts.append(study.means(methods(), [data], cv=folds))
    return pd.concat(parts, ignore_index=True).round(6)


def stored() -> pd.DataFrame:
    """Load what :func:`run` gave on the ImNB paper's 75 data sets.

    Returns
    -------
    DataFrame
    """
    return pd.read_csv(DATA / "results" / "family" / "accuracy.csv")


def table(noise: float = 0.0, accuracy: pd.DataFrame | None = None) -> pd.DataFrame:
    """Lay out the accuracies of one noise level.

    Parameters
    ----------
    noise : {0.0, 0.3}, default=0.0
    accuracy : DataFrame, optional
        What :func:`run` returned; by default the stored results.

    Returns
    -------
    DataFrame
        Data sets by methods, in percent.
    """
    return pivot(select(stored() if accuracy is None else accuracy, noise=noise), "accuracy")


def gains(accuracy: pd.DataFrame | None = None) -> pd.DataFrame:
    """Test each pair of methods that some claim compares.

    Parameters
    ----------
    accuracy : DataFrame, optional
        What :func:`run` returned; by default the stored results.

    Returns
    -------
    DataFrame
        By ``method``, ``rival`` and ``noise``: the mean ``gain`` in points, the data sets that the
        method ``wins`` and ``loses``, the two-sided ``p`` of Wilcoxon's test, and ``p_holm``, which
        has Holm's correction for all the rows.
    """
    tables, rows = {noise: table(noise, accuracy) for noise in NOISE}, {}
    for pairs, levels in CLAIMS.values():
        for method, rival in pairs:
            for noise in levels:
                gain = (tables[noise][method] - tables[noise][rival]).dropna().round(4)
                p = wilcoxon(gain[gain != 0]).pvalue if gain.any() else 1.0
                rows[method, rival, noise] = gain.mean(), (gain > 0).sum(), (gain < 0).sum(), p
    index = pd.MultiIndex.from_tuples(rows, names=["method", "rival", "noise"])
    tests = pd.DataFrame(list(rows.values()), index, ["gain", "wins", "loses", "p"])
    return tests.assign(p_holm=holm_adjust(tests["p"]))


def claims(accuracy: pd.DataFrame | None = None) -> pd.DataFrame:
    """Judge the claims. A pair passes at a noise level if its gain is positive and significant.

    Parameters
    ----------
    accuracy : DataFrame, optional
        What :func:`run` returned; by default the stored results.

    Returns
    -------
    DataFrame
        The columns of :func:`nbcore.papers.imnb.claims`. Gains are in points, from the lower noise
        level to the higher, and a star marks a ``p_holm`` of :func:`gains` up to 0.05.
    """
    tests, rows = gains(accuracy), []
    significant = tests["p_holm"] <= 0.05
    passed = significant & (tests["gain"] > 0) & (tests["wins"] > tests["loses"])
    marked = tests["gain"].map("{:+.2f}".format) + significant.map({True: "*", False: ""})
    for claim, (pairs, levels) in CLAIMS.items():
        keys = {pair[0]: [(*pair, noise) for noise in levels] for pair in pairs}
        evidence = "; ".join(f"{name} {', '.join(marked[own])}" for name, own in keys.items())
        checks = [passed[key] for own in keys.values() for key in own]
        rows.append(Claim(claim, "none", "not run", evidence, verdict(checks)))
    return pd.DataFrame(rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m nbcore.papers.family", description=__doc__)
    parser.add_argument("--suite", choices=["starter", "full"], default="starter")
    parser.add_argument("--out", type=Path, default=Path("out", "family"), metavar="DIR")
    parser.add_argument("--results-dir", type=Path, metavar="DIR")
    parser.add_argument("-j", "--jobs", type=int, default=-1, metavar="N")
    args = parser.parse_args()
    try:
        check_folder(args.out)
        scores = run(load("imnb", args.suite), n_jobs=args.jobs, results_dir=args.results_dir)
        with printing_backups(), writing_folder(args.out, "family") as stage:
            (stage / "accuracy.csv").write_bytes(spreadsheet(scores))
    except (ValueError, OSError) as error:
        parser.error(str(error))
    print(f"Gains in points on {scores['dataset'].nunique()} data sets; the ledger has all 75.")
    print(gains(scores).round(3).to_string(), f"Wrote {args.out / 'accuracy.csv'}", sep="\n\n")
