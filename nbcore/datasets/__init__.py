"""The data sets of the two papers, ten with real wrong labels, and a reader for your own files."""

from ._catalog import catalog, fetch, load_dataset, load_suite
from ._dataset import Dataset
from ._read import read_dataset

__all__ = ["Dataset", "catalog", "fetch", "load_dataset", "load_suite", "read_dataset"]
