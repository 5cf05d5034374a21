"""The reasoning tasks, whose examples are generated."""
