"""The YAML task files of rsbench's generator (Bortolotti et al., 2024), as rules and a support."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from nesy.errors import LimitError, NesyError, check_whole, did_you_mean, is_near
from nesy.logic import limits
from nesy.logic.concepts import DIGITS, Concept, ConceptList, declare, default_names
from nesy.logic.diagrams.diagram import Builder, Diagram
from nesy.logic.language.expansion import expand
from nesy.logic.language.rules import read_rules
from nesy.logic.sources import Compiled, from_rules
from nesy.logic.spelling import as_integer, as_number, as_value, unpack
from nesy.tables.files import check_decoded, fault, suffix_of

_SEEN = "combinations_in_distribution"
_KEYS = (
    *(_SEEN, "prop_in_distribution", "symbols", "logic", "xor_rule", "digit_values", "num_digits"),
    *("n_digits", "n_figures", "n_shapes", "shapes", "colors", "aggregator_symbols"),
    "aggregator_logic",
)
_GENERATOR_KEYS = ("val_prop", "test_prop", "ood_prop", "sample_size", "use_mnist")
"""These say how the generator draws its data, and change neither β nor the support."""

_BOOLEAN = re.compile(
    r"(?:(?:And|Or|Not|Xor|Nand|Nor|Implies|Equivalent)\(|\w++(?!\()|>>|[&|~(),\s])*+"
)


class Task(NamedTuple):
    rules: str
    concepts: tuple[Concept, ...] | None = None
    """Where the rules do not declare them."""
    notes: tuple[str, ...] = ()


def is_task(path: Path, text: str) -> bool:
    keys = set(re.findall(r"(?m)^(symbols|logic) *:", text))
    return suffix_of(path) in (".yml", ".yaml") or len(keys) == 2


def read_task(path: Path, text: str, listed: ConceptList | None, values: int | None) -> Compiled:
    """Its keys tell which of the generator's tasks it is."""
    fields = _load(path, text)
    try:
        if "n_figures" in fields or "aggregator_logic" in fields:
            task = _figures(fields)
        elif fields.keys() & {"n_digits", "num_digits", "digit_values"}:
            task = _digits(fields, values)
        else:
            task = _symbols(fields, listed, values)
        rules = read_rules(task.rules)
        concepts = task.concepts or rules.concepts
        if not task.concepts and (listed or any(values not in (None, c.values) for c in concepts)):
            raise NesyError("it fixes its concepts, so give no list or number of values")
        _check_formulas(fields)
        expand(rules, rules.label, concepts)  # So that a fault in a formula names the file.
        notes = (*task.notes, *_unread(fields))
        support = _support(fields, concepts) if _SEEN in fields else None
    except NesyError as error:
        raise type(error)(f"{path}: {error}") from None
    share = as_number(str(fields.get("prop_in_distribution", 1)))
    if support is None and share is not None and share < 1:
        notes += (
            f"The file keeps {share:.0%} of the worlds for training, and does not say which. "
            "All count as seen, unless --support lists them.",
        )
    compiled = from_rules(task.rules, task.concepts, None)
    return compiled._replace(name=path.name, support=support, notes=notes)


def _load(path: Path, text: str) -> dict[str, Any]:
    import yaml

    check_decoded(path, re.sub(r"#.*", "", text))
    try:
        # This loader builds only text, lists and dicts, so 010 stays a world.
        fields = yaml.load(re.sub("[\udc80-\udcff]", "?", text), yaml.BaseLoader)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise fault(path, line, f"this is not valid YAML: {error.problem}") from None
    except (yaml.YAMLError, RecursionError, ValueError) as error:
        raise NesyError(f"{path} is not valid YAML: {error}") from None
    if not isinstance(fields, dict) or not fields.keys() & {"logic", "symbols", "xor_rule"}:
        raise NesyError(f"{path} is YAML, but no task of rsbench's, which has symbols and logic")
    if _size(fields, {}) > limits.FILE_CHARACTERS:
        raise LimitError(
            f"with its aliases filled in, {path} is past the limit of "
            f"{limits.FILE_CHARACTERS:,} characters"
        )
    return fields


def _size(item: Any, known: dict[int, int]) -> int:
    """An alias shares its content, so each list is measured once."""
    if isinstance(item, str):
        return len(item) + 1
    if id(item) not in known:
        parts = item.values() if isinstance(item, dict) else item
        known[id(item)] = 1 + sum(_size(part, known) for part in parts)
    return known[id(item)]


def _unread(fields: dict[str, Any]) -> list[str]:
    """A note on the keys that mean nothing here. One that misspells a missing key is an error."""
    unread = [key for key in fields if key not in (*_KEYS, *_GENERATOR_KEYS)]
    missing = [key for key in _KEYS if key not in fields]
    for key in unread:
        if near := [meant for meant in missing if is_near(key, meant)]:
            raise NesyError(f"nothing uses the key {key!r}.{did_you_mean(key, near)}")
    return [f"Nothing uses the key {', '.join(key[:40] for key in unread[:12])}."] if unread else []


def _check_formulas(fields: dict[str, Any]) -> None:
    """Refuse what rsbench's own reader would take in another sense than ours."""
    keys = [key for key in ("logic", "aggregator_logic") if fields.get(key)]
    if any("^" in text for key in keys for text in _texts(fields, key)):
        raise NesyError(
            "^ is a power to rsbench, and is often meant as xor. Write a ** b or Xor(a, b)."
        )
    if "n_figures" in fields:
        symbol = f"(?:{'|'.join(_names(fields, 'symbols'))})"
        compared = rf"\b{symbol} *(?:,|[=!]=) *\d|\b\d+ *(?:,|[=!]=) *{symbol}\b"
        if re.search(compared, _formula(fields, "logic")):
            raise NesyError(
                "logic compares a shape or a color with a number. Write its name there. For its "
                "labels, rsbench's generator numbers them from 1: red, yellow, blue, square, "
                "circle, triangle."
            )


def _digits(fields: dict[str, Any], values: int | None) -> Task:
    """MNLogic and MNMath. Each formula has digits of its own."""
    key = "num_digits" if "num_digits" in fields else "n_digits"
    if as_integer(str(fields.get("xor_rule", ""))):
        count = _count(fields, key)
        symbols = default_names(count)
        formulas = [f"Xor({', '.join(symbols)})"]
    else:
        symbols, formulas = _names(fields, "symbols"), _texts(fields, "logic")
        count = _count(fields, key) if key in fields else len(symbols)
    if len(symbols) > count:
        raise NesyError(f"it has {len(symbols)} symbols, but {key} is {count}")
    symbols += [f"digit{place + 1}" for place in range(len(symbols), count)]
    digits = _digit_values(fields, values or (2 if key == "n_digits" else None))
    groups = [symbols]
    if len(formulas) > 1:
        groups = [[f"{symbol}_{n + 1}" for symbol in symbols] for n in range(len(formulas))]
    names = ", ".join(name for group in groups for name in group)
    lines = [f"concept {names}: {len(digits)}"]
    if digits != list(range(len(digits))):
        *cases, last = digits
        number = "".join(f"{digit} if d == {DIGITS[digit]} else " for digit in cases)
        lines = [
            f"type digit = {', '.join(DIGITS[digit] for digit in digits)}",
            f"concept {names}: digit",
            f"number(d) = {number}{last}",
        ]
        groups = [[f"number({name})" for name in group] for group in groups]
    if groups == [symbols]:
        return Task("\n".join([*lines, f"label = {formulas[0]}"]))
    lines += [f"formula{n}({', '.join(symbols)}) = {f}" for n, f in enumerate(formulas, 1)]
    calls = (f"formula{n}({', '.join(group)})" for n, group in enumerate(groups, 1))
    note = f"Each formula has digits of its own, as in rsbench: {names}."
    rules = "\n".join([*lines, f"label = {', '.join(calls)}"])
    return Task(rules, notes=(note,) if len(formulas) > 1 else ())


def _digit_values(fields: dict[str, Any], otherwise: int | None) -> list[int]:
    if "digit_values" not in fields:
        if otherwise is None:
            raise NesyError("it has no digit_values. Add them, or give their number with --values.")
        return list(range(check_whole("the number of values", otherwise, 2, limits.VALUES)))
    words = set(_texts(fields, "digit_values"))
    if len(words) < 2 or not words <= set("0123456789"):
        raise NesyError("digit_values must list two or more of the digits 0 to 9")
    return sorted(map(int, words))


def _figures(fields: dict[str, Any]) -> Task:
    """Kandinsky patterns. `logic` judges each figure, and `aggregator_logic` joins the results."""
    figures, objects = _count(fields, "n_figures"), _count(fields, "n_shapes")
    symbols, results = _names(fields, "symbols"), _names(fields, "aggregator_symbols")
    if len(symbols) != 2 * objects or len(results) != figures:
        raise NesyError(
            f"it needs {2 * objects} symbols, a shape and a color for each object, and {figures} "
            f"aggregator_symbols, but has {len(symbols)} and {len(results)}"
        )
    places = [[f"{f + 1}_{o + 1}" for o in range(objects)] for f in range(figures)]
    lines = [
        f"type shape = {', '.join(_names(fields, 'shapes'))}",
        f"type color = {', '.join(_names(fields, 'colors'))}",
        *(f"input object{p} = shape{p}: shape, color{p}: color" for row in places for p in row),
        f"figure({', '.join(symbols)}) = {_formula(fields, 'logic')}",
        *(
            f"{result} = figure({', '.join(f'shape{p}, color{p}' for p in row)})"
            for result, row in zip(results, places, strict=True)
        ),
        f"label = {_formula(fields, 'aggregator_logic')}",
    ]
    note = (
        "Each object is an input, and shape2_1 is the shape of figure 2's first. As in rsbench, "
        "the symbols stand for each object's shape and then its color."
    )
    return Task("\n".join(lines), notes=(note,))


def _symbols(fields: dict[str, Any], listed: ConceptList | None, values: int | None) -> Task:
    """CLE4EVR, whose values are in the generator's other files."""
    symbols, formula = _names(fields, "symbols"), _formula(fields, "logic")
    if not (listed or values or _BOOLEAN.fullmatch(formula)):
        sizes = ",".join(f"{symbol}:3" for symbol in symbols)
        raise NesyError(
            "it does not say what values its symbols take. Give their number with --values, or "
            f"each one's with --concepts {sizes}. That flag may also declare types and inputs."
        )
    concepts = declare(listed or symbols, values)
    if {concept.name for concept in concepts} != set(symbols):
        raise NesyError(f"the concepts must be its symbols: {', '.join(symbols)}")
    return Task(f"label = {formula}", concepts)


def _support(fields: dict[str, Any], concepts: Sequence[Concept]) -> Diagram:
    if not isinstance(fields[_SEEN], list) or not fields[_SEEN]:
        raise NesyError(f"{_SEEN} must list the worlds seen in training")
    has_figures = "n_figures" in fields
    # A combination follows the file's symbols, in whatever order the concepts are listed.
    order = [concept.name for concept in concepts]
    if not has_figures and fields.get("symbols") and set(_texts(fields, "symbols")) == set(order):
        order = _texts(fields, "symbols")
    worlds = []
    for number, combination in enumerate(fields[_SEEN], 1):
        try:
            words = list(islice(_words(combination), len(concepts) + 1))
            if len(words) != len(concepts):
                raise NesyError(f"it needs {len(concepts)} values, one for each concept")
            if has_figures:  # An object is written "red, square".
                words[::2], words[1::2] = words[1::2], words[::2]
            given = dict(zip(order, words, strict=True))
            worlds.append(tuple(as_value(given[concept.name], concept) for concept in concepts))
        except NesyError as error:
            raise NesyError(f"entry {number} of {_SEEN}: {error}") from None
    return Builder([concept.values for concept in concepts]).indicator(worlds)


def _words(item: Any, depth: int = 0) -> Iterator[str]:
    if isinstance(item, str):
        yield from unpack(item) if depth == 0 or not item.isdecimal() else [item]
    elif isinstance(item, list) and item and depth < 3:
        for part in item:
            yield from _words(part, depth + 1)
    else:
        raise NesyError("expected values, or lists of them")


def _texts(fields: dict[str, Any], key: str) -> list[str]:
    """A field's one text or its list of them, each on one line."""
    if not (found := fields.get(key)):
        others = [other for other in fields if other != key]
        raise NesyError(f"it has no {key}.{did_you_mean(key, others)}")
    texts = found if isinstance(found, list) else [found]
    if not all(isinstance(text, str) and text.strip() for text in texts):
        raise NesyError(f"{key} must be a text, or a list of texts")
    if sum(map(len, texts)) > limits.EXPRESSION_LENGTH:
        raise LimitError(f"{key} is past the limit of {limits.EXPRESSION_LENGTH:,} characters")
    return [" ".join(re.sub(r"#.*", "", text).split()) for text in texts]


def _formula(fields: dict[str, Any], key: str) -> str:
    formula, *more = _texts(fields, key)
    if more:
        raise NesyError(f"{key} lists several formulas, which only a task with num_digits may")
    return formula


def _names(fields: dict[str, Any], key: str) -> list[str]:
    names = [name for text in _texts(fields, key) for name in re.findall(r"[^\s,]+", text)]
    if wrong := [name for name in names if not name.isidentifier()]:
        raise NesyError(f"{key} must list names, and {wrong[0][:40]!r} is not one")
    return names


def _count(fields: dict[str, Any], key: str) -> int:
    text = _texts(fields, key)[0]
    return check_whole(
        key, int(text) if re.fullmatch("[0-9]{1,9}", text) else text, 1, limits.CONCEPTS
    )
