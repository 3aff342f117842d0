"""The ImNB paper: its study, its printed tables and its claims.

Castellano, Moral-García, Mantas and Abellán, *On the use of m-probability-estimation and
imprecise probabilities in the naïve Bayes classifier*.
"""

from ._other_noise import OtherNoise
from ._protocols import methods, paper_noise
from ._reproduction import Reproduction, claims, reproduce, stored
from ._tables import DUPLICATES, NOISE, PAPER_M, errata, printed, published_table, recomputed

__all__ = [
    "DUPLICATES",
    "NOISE",
    "PAPER_M",
    "OtherNoise",
    "Reproduction",
    "claims",
    "errata",
    "methods",
    "paper_noise",
    "printed",
    "published_table",
    "recomputed",
    "reproduce",
    "stored",
]
