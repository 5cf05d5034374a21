"""Rows of text as a table for people. The first row is the header."""

from collections.abc import Sequence
from html import escape

Lines = Sequence[Sequence[str]]


def text_table(lines: Lines) -> str:
    """For a terminal. The first column names the row, and the others are set to the right."""
    first, *widths = (max(map(len, column)) for column in zip(*lines, strict=True))
    rows = ([name.ljust(first), *map(str.rjust, cells, widths)] for name, *cells in lines)
    return "\n".join("  ".join(row) for row in rows)


def html_table(caption: str, lines: Lines) -> str:
    """For a notebook."""
    head, *rows = ([escape(cell) for cell in line] for line in lines)
    header = "".join(f'<th scope="col">{name}</th>' for name in head)
    body = "".join(
        f'<tr><th scope="row">{name}</th><td>{"</td><td>".join(cells)}</td></tr>'
        for name, *cells in rows
    )
    return (
        f'<table class="nesy-table"><caption>{escape(caption)}</caption>'
        f"<thead><tr>{header}</tr></thead><tbody>{body}</tbody></table>"
    )
