"""The layered decision diagram that every program becomes."""
