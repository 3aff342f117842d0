"""Feature selection: the PSO-NB paper's particle swarm, and its rival CFS."""

from ._cfs import CFSSelector
from ._fitness import subset_fitness
from ._pso import PSONB, PSOSelector, SwarmResult, binary_swarm

__all__ = ["PSONB", "CFSSelector", "PSOSelector", "SwarmResult", "binary_swarm", "subset_fitness"]
