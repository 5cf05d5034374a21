"""Concept labels: which inputs get them, how they are trained on, and what to ask for next."""
