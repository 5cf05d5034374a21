"""Notebooks that install the project on Colab, and the buttons that open them there.

Colab opens a notebook from GitHub without its repository, so the notebook must hold the address to
install from. A committed notebook cannot know that. The build writes copies that do into the site,
which is published as a branch, and the buttons open those.
"""

import os
import re
import subprocess
from pathlib import Path

import nbformat

BRANCH = "gh-pages"
_UNSET = 'REPOSITORY = ""'


def find_repository(root: Path) -> str | None:
    """`owner/name` on GitHub, from the environment or else the git remote. None if unknown."""
    address = os.environ.get("NESY_REPOSITORY", os.environ.get("GITHUB_REPOSITORY"))
    pattern = r"(?:(?:.*[/@])?github\.com[/:])"
    if address is None:
        command = ["git", "-C", str(root), "remote", "get-url", "origin"]
        try:
            address = subprocess.run(command, capture_output=True, text=True, check=False).stdout
        except OSError:
            return None
    else:
        pattern += "?"
    # Only the last two parts are kept, so a token in the remote's address is never published.
    match = re.fullmatch(pattern + r"([\w-]+/[\w.-]+?)(?:\.git)?/?", address.strip())
    return match[1] if match else None


def button(repository: str, notebook: str) -> str:
    """A link that opens the published copy of `notebook` in Colab."""
    path = f"{repository}/blob/{BRANCH}/notebooks/{notebook}"
    link = f"https://colab.research.google.com/github/{path}"
    return f'<p><a class="nesy-colab" href="{link}">Open in Colab</a></p>'


def write_runnable(source: Path, target: Path, repository: str | None) -> None:
    """Copy a notebook, with the repository's address in its set-up cell."""
    notebook = nbformat.read(source, as_version=4)
    for cell in notebook.cells:
        if repository and "setup" in cell.metadata.get("tags", []):
            address = f'REPOSITORY = "https://github.com/{repository}"'
            cell.source = cell.source.replace(_UNSET, address)
    target.parent.mkdir(exist_ok=True)
    nbformat.write(notebook, target)
