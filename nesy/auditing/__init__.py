"""An audit of concept predictions from any framework."""

from nesy.auditing.examine import audit
from nesy.auditing.findings import ConceptFinding, LabelNoise
from nesy.auditing.report import Audit

__all__ = ["Audit", "ConceptFinding", "LabelNoise", "audit"]
