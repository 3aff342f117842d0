"""Where the bundled data and notebooks are: inside an installed wheel, or beside a checkout."""

from pathlib import Path

# A wheel holds them in the checkout's own layout, so that the links between them work there too.
_BUNDLE = Path(__file__).parent.with_name("_project")
_PROJECT = _BUNDLE if _BUNDLE.is_dir() else Path(__file__).parents[2]

DATA = _PROJECT / "data"
NOTEBOOKS = _PROJECT / "notebooks"
