"""An audit of concept predictions from any framework."""

from nesy.auditing.examine import audit
from nesy.auditing.findings import Audit, ConceptFinding, LabelNoise

__all__ = ["Audit", "ConceptFinding", "LabelNoise", "audit"]
