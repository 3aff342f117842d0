"""Classifiers that may answer "one of these", and the measures of such answers."""

from ._credal import NaiveCredalClassifier
from ._measures import SCORERS, gives_sets, predict_sets, set_scores
from ._wrappers import ConformalSets, UtilitySets, best_sets

__all__ = [
    "SCORERS",
    "ConformalSets",
    "NaiveCredalClassifier",
    "UtilitySets",
    "best_sets",
    "gives_sets",
    "predict_sets",
    "set_scores",
]
