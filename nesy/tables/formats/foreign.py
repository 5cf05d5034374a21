"""Formats that are not read. Naming one helps more than an error about a table's cells."""

import re
from pathlib import Path

from nesy.errors import NesyError

BINARY = {
    **dict.fromkeys((".xlsx", ".xlsm", ".xlsb", ".xls", ".ods", ".numbers"), "a spreadsheet"),
    **dict.fromkeys((".npy", ".npz"), "a numpy file"),
    **dict.fromkeys((".pkl", ".pickle", ".joblib"), "a pickle"),
    **dict.fromkeys((".pt", ".pth", ".safetensors"), "a file of tensors"),
    **dict.fromkeys((".zip", ".tar", ".tgz", ".7z"), "an archive"),
    **dict.fromkeys((".png", ".jpg", ".jpeg"), "an image"),
    ".parquet": "a Parquet file",
    ".feather": "a Feather file",
    ".pdf": "a PDF",
    ".docx": "a Word document",
    ".aig": "an AIGER circuit",
}
"""What a file that holds no text is, by its suffix."""

# Each format's suffixes, and a line that only it would start with.
_TEXT = {
    "a Scallop program": (".scl", r"rel\s+\w+\s*(\(.*\)\s*(=|:-)|=\s*\{)|type\s+\w+\(.*\)"),
    "an SDD": (".sdd", r"sdd \d+\s*$"),
    "a PSDD": (".psdd", r"psdd \d+\s*$"),
    "a vtree": (".vtree", r"vtree \d+\s*$"),
    "an NNF circuit": (".nnf .ddnnf", r"nnf \d+ \d+ \d+\s*$"),
    "an AIGER circuit": (".aag", r"aag( \d+){5}"),
    "an SMT-LIB script": (".smt .smt2", r"\((set-logic|declare-(fun|const)|assert)\s"),
    "an answer set program (ASP)": (".lp .asp", r"#show\b.*\.\s*$|\d*\s*\{.*\}.*:-|npp\(.*:-"),
    "a Datalog program": (".dl", r"\.decl\s+\w+\("),
    "a MiniZinc model": (".mzn .fzn", r"solve\s+(satisfy|minimize|maximize)\b.*;"),
    "a pseudo-Boolean problem (OPB)": (".opb", r"\* #variable="),
    "Python code": (".py .ipynb", r"def \w+\(.*\).*:\s*$|from [\w.]+ import \w"),
    "XML or HTML": (".xml .html", r"<\?xml\b|<!DOCTYPE\b"),
    "JSON": ("", r'\A\s*(\[\s*)?\{\s*"'),
}
_OURS = (".csv", ".tsv", ".md", ".nesy", ".cnf", ".dimacs", ".yml", ".yaml")
_INSTEAD = (
    "A program may be rules (.nesy), DIMACS, a truth table, an rsbench task or ProbLog, or in "
    "Python a function."
)


def check_readable(path: Path, suffix: str, text: str) -> None:
    """Refuse a program in another format. A suffix of ours outweighs the signs of one."""
    kinds = [kind for kind, (suffixes, _) in _TEXT.items() if suffix in suffixes.split()]
    if not kinds and suffix not in _OURS:
        top = "\n".join(line.strip()[:200] for line in text[:20_000].split("\n"))
        kinds = [kind for kind, (_, sign) in _TEXT.items() if re.search(rf"(?m)^(?:{sign})", top)]
    if kinds:
        raise NesyError(f"{path} looks like {kinds[0]}, a format that is not read. {_INSTEAD}")
