"""The PSO-NB paper: its study, its printed tables and its claims.

Li, Ding and Li, *A Novel Naive Bayes Classification Algorithm Based on Particle Swarm
Optimization*, The Open Automation and Control Systems Journal 6, 747–753, 2014,
doi:10.2174/1874444301406010747.

Its PSO-NB column is only approached when the swarm scores subsets on the test fold, so that
protocol's figures are labelled leaky.
"""

from ._experiments import experiment, stored_experiment
from ._reproduction import Reproduction, claims, reproduce, stored
from ._tables import errata, printed, published_table

__all__ = [
    "Reproduction",
    "claims",
    "errata",
    "experiment",
    "printed",
    "published_table",
    "reproduce",
    "stored",
    "stored_experiment",
]
