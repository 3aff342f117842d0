"""Cross-validate many classifiers on many data sets under label noise.

The data pass each station once::

    _folds: codes and folds -> _noise -> _tasks: shared counts or a fit -> _scoring -> _results

``_grid`` knows which scores are done and which are left. ``_store`` keeps them, under the digests
of ``_fingerprint``, and opens them again. ``_surroundings`` follows what users' code reads.
"""

from ._results import StudyResults
from ._run import run_study
from ._store import load_results

__all__ = ["StudyResults", "load_results", "run_study"]
