"""Programs in formats that are no tables."""
