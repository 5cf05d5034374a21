"""Makes a notebook's links to the rest of the book work where the notebook stands alone."""

import re
from collections.abc import Callable
from pathlib import Path

from docutils.nodes import make_id

_LINK = re.compile(
    r"""(?P<before>\]\(|href=\\?["'])(?:\./)?(?P<page>[\w/-]+)\.(?P<kind>ipynb|md|html)\b"""
    r"(?P<anchor>#[\w-]+(?=[)\\\"']))?"
)
_TERM = re.compile(r"\{+term\}+`(?P<words>[^`<]+?)(?: *<(?P<term>[^`>]+)>)?`")
_GLOSSARY = "reference/glossary"
_GLOSSARY_LINK = re.compile(rf"\[(?P<words>[^\]]+)\]\({_GLOSSARY}\.md(?: '(?P<term>[^']+)')?\)")


def with_terms(text: str, book: Path) -> str:
    """Send each link to the glossary to its term: the link's title, or else the one in its words.

    The notebooks hold plain links, which JupyterLab can show.
    """

    def role(link: re.Match[str]) -> str:
        terms = re.findall(r"^\w.*", (book / f"{_GLOSSARY}.md").read_text("utf-8"), re.M)
        word = (link["term"] or link["words"]).lower().removesuffix("s")
        if not (found := [term for term in terms if word in term.lower()]):
            raise ValueError(f"the glossary has no term for {link[0]}")
        term = min(found, key=len)
        if not all(term.lower() in other.lower() for other in found):
            raise ValueError(f"{link[0]} needs a title that says which term it means: {found}")
        return f"{{term}}`{link['words']} <{term}>`"

    return _GLOSSARY_LINK.sub(role, text)


def make_absolute(text: str, book: Path, site: str, chapter: Callable[[str], str] | None) -> str:
    """Point the Markdown links, HTML links and glossary terms in `text` at the pages of `site`.

    `book` is the folder of the sources. `chapter`, if given, has the address of a whole notebook.
    """

    def absolute(link: re.Match[str]) -> str:
        page, kind, anchor = link["page"], link["kind"], link["anchor"] or ""
        if chapter and kind == "ipynb" and not anchor:
            return link["before"] + chapter(f"{page}.ipynb")
        if anchor and kind != "html":
            anchor = _on_the_site(anchor, book / f"{page}.{kind}")
        return f"{link['before']}{site}{page}.html{anchor}"

    def defined(role: re.Match[str]) -> str:
        glossary = (book / f"{_GLOSSARY}.md").read_text("utf-8").splitlines()
        term = role["term"] or role["words"]
        spelled = next((line for line in glossary if line.lower() == term.lower()), term)
        return f"[{role['words']}]({site}{_GLOSSARY}.html#term-{spelled.replace(' ', '-')})"

    return _TERM.sub(defined, _LINK.sub(absolute, with_terms(text, book)))


def _on_the_site(anchor: str, source: Path) -> str:
    """The heading "The paper's recipe" is #the-papers-recipe in Markdown, and not in its page."""
    for heading in re.findall(r'^\s*"?#+ (.*?)(?:\\n)?"?,?$', source.read_text("utf-8"), re.M):
        if (name := make_id(heading)).replace("-", "") == re.sub(r"[\W_]", "", anchor):
            return f"#{name}"
    return anchor
