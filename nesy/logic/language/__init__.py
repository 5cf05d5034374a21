"""From the text of rules, or a function, to a diagram."""
