"""The studies whose stores are frozen. Those stores are never written again.

Release d084ebd wrote ``stored_format_1`` and ``released/store_format_1``. Release 39819e2, with
this file as a script, wrote ``released/store_format_2`` and the JSON of what it loaded from there.
"""

import json
import sys
from pathlib import Path

import numpy as np
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.tree import DecisionTreeClassifier

import nbcore
from nbcore.papers import imnb, robust

SWARM = {"n_particles": 4, "n_generations": 3}
METHODS = {
    "ClassicalNB": nbcore.ClassicalNB(),
    "LaplaceNB": nbcore.LaplaceNB(),
    "MEstimateNB": nbcore.MEstimateNB(m=5),
    "ImpreciseMEstimateNB": nbcore.ImpreciseMEstimateNB(s=1),
    "MixedNB": nbcore.MixedNB(alpha=0.5),
    "PSONB": nbcore.PSONB(nbcore.LaplaceNB(), **SWARM),
    "C45Classifier": nbcore.C45Classifier(),
    "KNNClassifier": nbcore.KNNClassifier(3),
    "published mNB": imnb.methods("published")["mNB (m=2)"],
    "published ImNB": imnb.methods("published")["ImNB"],
    "MDL + MixedNB": imnb.methods("corrected")["MDL + MixedNB"],
    "MDLDiscretizer": make_pipeline(nbcore.MDLDiscretizer(), nbcore.MixedNB()),
    "CFSSelector": make_pipeline(nbcore.CFSSelector(), nbcore.MixedNB()),
    "PSOSelector": make_pipeline(nbcore.PSOSelector(nbcore.MixedNB(), **SWARM), nbcore.MixedNB()),
    "search": GridSearchCV(nbcore.MEstimateNB(), {"m": [1, 9]}, cv=2),
    "tree": DecisionTreeClassifier(max_depth=2),
}
SETTINGS = {
    "weka noise": {"noise_model": nbcore.weka_label_noise},
    "paper noise": {"noise_model": imnb.paper_noise, "classes": "declared"},
    "one-way noise": {"noise_model": robust.one_way_noise},
    "log loss": {"scoring": "neg_log_loss"},
    "seed": {"random_state": 7, "cv": nbcore.WekaStratifiedKFold(3)},  # the release's folds
}


class UsersOwn(nbcore.LaplaceNB):
    def predict(self, X):
        return super().predict(X)[::-1]


def on_glass(methods, folder, cv=3, **options):
    glass = nbcore.load_dataset("glass")
    nbcore.run_study(methods, glass, noise=0.2, cv=cv, results_dir=folder, **options)


def large_format_1(folder):
    """All of ``released/store_format_1`` but RobustNB and its ablation, whose scores changed."""
    on_glass(METHODS | {"user's own": UsersOwn()}, folder)
    for name, options in SETTINGS.items():
        on_glass({name: nbcore.MEstimateNB()}, folder, **options)


def small_format_1(folder):
    methods = {"mNB": nbcore.MEstimateNB(m=3), "NB": nbcore.MixedNB()}
    datasets = [nbcore.load_dataset("iris"), nbcore.load_dataset("hepatitis")]
    nbcore.run_study(methods, datasets, noise=0.2, cv=3, results_dir=folder)


def errors(model, X, y):
    return np.sum(model.predict(X) != np.asarray(y))


def every(step, name):
    data = nbcore.load_dataset(name)
    return data.X[::step].reset_index(drop=True), data.y[::step].reset_index(drop=True)


def format_2(folder):
    """Two studies in one folder: one with all that a store can hold, and one by ``compare``."""
    datasets = [
        nbcore.Dataset("iris in pots", *every(5, "iris"), groups=np.arange(30) // 2),
        nbcore.Dataset("hepatitis", *every(4, "hepatitis")),
    ]
    methods = {
        "tuned mNB": nbcore.TunedNB(nbcore.MEstimateNB(), {"m": [0.5, 8]}, cv=2),
        "MixedNB": nbcore.MixedNB(),
        "k-NN": nbcore.KNNClassifier(3),
    }
    nbcore.run_study(
        methods,
        datasets,
        noise=[0, 0.2],
        cv=3,
        scoring={"accuracy": "accuracy", "log loss": "neg_log_loss", "errors": errors},
        keep_predictions=True,
        results_dir=folder,
    )
    nbcore.compare(
        nbcore.Dataset("vote", *every(12, "vote")),
        {"Tree": DecisionTreeClassifier(max_depth=1)},
        methods=["ImNB"],
        noise=0.1,
        folds=4,
        repeats=3,  # more folds than one file holds
        results_dir=folder,
    )


def contents(results):
    """All that ``load_results`` gives, as JSON has it: a missing value is None."""
    found = {"measures": list(results.measures)}
    for name in ("scores", "predictions", "choices"):
        table = getattr(results, name)
        found[name] = {
            column: [
                None if missing else value
                for value, missing in zip(values.tolist(), values.isna(), strict=True)
            ]
            for column, values in table.items()
        }
    return json.loads(json.dumps(found, default=np.generic.item))


if __name__ == "__main__":
    store = Path(sys.argv[1])
    format_2(store)
    store.with_suffix(".json").write_text(json.dumps(contents(nbcore.load_results(store))) + "\n")
