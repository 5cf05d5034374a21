"""An audit of concept predictions from any framework."""

from nesy.auditing.findings import Audit, ConceptFinding, audit

__all__ = ["Audit", "ConceptFinding", "audit"]
