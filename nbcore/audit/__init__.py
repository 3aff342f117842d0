"""Find a table's wrong labels, combine its annotators, and measure the errors by checking rows."""

from ._audit import Audit, audit_labels
from ._consensus import Consensus, combine_labels

__all__ = ["Audit", "Consensus", "audit_labels", "combine_labels"]
