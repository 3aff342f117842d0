"""Find a table's wrong labels, combine its annotators, and measure the errors by checking rows."""

from ._audit import audit_labels
from ._consensus import Consensus, combine_labels
from ._result import Audit

__all__ = ["Audit", "Consensus", "audit_labels", "combine_labels"]
