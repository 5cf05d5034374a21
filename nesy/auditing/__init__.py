"""An audit of concept predictions from any framework."""

from nesy.auditing.examine import audit
from nesy.auditing.findings import Audit, ConceptFinding

__all__ = ["Audit", "ConceptFinding", "audit"]
