"""An analysis in words: for a terminal, for a notebook and as JSON."""

from __future__ import annotations

import math
import operator
import textwrap
from collections import Counter
from collections.abc import Iterable
from decimal import ROUND_DOWN, ROUND_HALF_UP, Context
from html import escape
from itertools import combinations
from typing import TYPE_CHECKING, Any

from nesy.errors import first_few, short
from nesy.logic.analysis.awareness import Verdict
from nesy.logic.analysis.remappings import FAMILIES, RemappingSet
from nesy.logic.analysis.remappings.anywhere import Anywhere
from nesy.logic.diagrams.diagram import World

if TYPE_CHECKING:
    from nesy.logic.analysis.analyser import Analysis

_ANSWERS = {True: "Yes.", False: "No.", None: "Undecided."}
_LISTED = 12
_COMPARED = 300
_ROUNDED = 10**12
_LEARNED = (
    "Learned with the concepts, so renaming values does no harm. A joint shortcut merges seen "
    "values, and still keeps seen worlds of different labels apart."
)
_BESIDE = {
    "any": ", each beside every seen combination of the other concepts",
    "inputs": ", each beside every seen combination of its input's other concepts",
}
"""These families may read a value rightly in one world, and wrongly in the next."""
_ENFORCING = "If unseen worlds never occur, --within-support lets only seen ones explain a label."
_TIED = (
    "This family ties concepts of different sizes or types to one map. If each has a head of its "
    "own, use the family typed."
)


def tally(analysis: Analysis) -> str:
    """The count in words: "no shortcuts", "1 shortcut" or "N shortcuts"."""
    if near := _only_near(analysis):
        example = next(near.shortcuts(), None) if near.count > 1 else None
        named = f" ({'such as ' * (near.count > 2)}{short(str(example), 70)})" if example else ""
        return f"{in_words(near, 'near shortcut')}{named} and no exact one"
    return in_words(analysis.found, "joint shortcut" if analysis.learned else "shortcut")


def _only_near(analysis: Analysis) -> RemappingSet | None:
    """The remappings that keep each likeliest label, where they may be the only shortcuts."""
    near = analysis.keeping_likeliest
    if near is None or analysis.shortcuts or not analysis.exact:
        return None
    return near if near.count > 1 or not near.exact else None


def in_words(found: RemappingSet, noun: str) -> str:
    count = found.count - found.has_identity
    if not count:
        return f"no {noun}s" if found.exact else f"an unknown number of {noun}s"
    return _counted(count, noun, found.exact)


def _counted(count: int, noun: str, exact: bool = True) -> str:
    return f"{number(count, exact)} {noun}{'' if count == 1 else 's'}"


def number(count: int, exact: bool = True) -> str:
    """A huge count keeps three digits. A lower bound is rounded down, so that it stays one."""
    if count < _ROUNDED:
        return f"{count:,}" if exact else f"at least {count:,}"
    rounded = Context(3, ROUND_HALF_UP if exact else ROUND_DOWN).create_decimal(count)
    return f"{'about' if exact else 'at least'} {rounded:e}".replace("e+", " × 10^")


def headline(analysis: Analysis) -> str:
    """The verdict in one sentence."""
    program, given = analysis.program, analysis.family not in FAMILIES
    start = f"{short(program.name, 70)} has {tally(analysis)}"
    if given:
        start += " in the given set"
    if analysis.enforced:
        start += " within its support"
    if not analysis.found.has_identity:
        start += ", which lacks the identity"
    them = "it" if analysis.shortcuts == 1 and analysis.exact else "them"
    if not analysis.exact and not analysis.shortcuts:
        return f"{start}: the search reached its limit."
    if _only_near(analysis):
        return f"{start}: only how likely the labels are can rule out a near shortcut."
    if not analysis.shortcuts and not given:
        where = " on the seen worlds" if program.partial else ""
        if analysis.learned:
            return f"{start}: a network may rename values, but cannot merge them{where}."
        return f"{start}: the labels fix the concepts{where}."
    if analysis.learned:
        return f"{start}: a learned label layer lets the network merge values."
    if analysis.weak is None or not analysis.shortcuts:
        return f"{start}."
    if analysis.completely_aware:
        return f"{start}, and an independent model can be completely aware of {them}."
    return {
        True: f"{start}, and an independent model can be only weakly aware of {them}.",
        False: f"{start}, and an independent model cannot be aware of {them}.",
        None: f"{start}; whether an independent model can be aware of {them} is undecided.",
    }[analysis.weakly_aware]


def sections(analysis: Analysis) -> list[tuple[str, str]]:
    """The report below its headline, as titles and their text."""
    program, family = analysis.program, FAMILIES.get(analysis.family)
    assumed = "The remappings that you gave."
    if family:
        assumed = f"{analysis.family}: {family.allows}, as when {family.architecture}."
    labels = _counted(len(program.labels), "label")
    count = number(program.world_count).capitalize()
    worlds = f"{count} over ({first_few(program.names)}), with {labels}."
    seen = number(program.support_size) if program.partial else "all"
    spelled_out = program.text != program.name and "\n" not in program.text
    rows = [("Program", short(program.text, 200))] if spelled_out else []
    if program.notes:
        rows.append(("As read", " ".join(program.notes)))
    rows += [("Family", assumed), ("Worlds", f"{worlds} Training shows {seen} of the worlds.")]
    if analysis.enforced:
        rows.append(("Support", "Training enforces it, so a shortcut must read only seen worlds."))
    if program.noisy:
        rows.append(("Noise", _noise(analysis)))
    if analysis.learned:
        rows.append(("Label layer", _LEARNED))
    if analysis.family == "shared" and len({(c.values, c.type) for c in program.concepts}) > 1:
        rows.append(("Note", _TIED))
    values = zip(program.concepts, analysis.found.seen.values, strict=True)
    if unseen := [
        f"{c.name}={c.spell(v)}" for c, met in values for v in range(c.values) if v not in met
    ]:
        rows.append(("Never seen", f"{first_few(unseen)}."))
    if not analysis.exact:
        count = "The search reached its limit, so the count is a lower bound."
        if formula := _formula(analysis):
            count = f"The count is {formula} - 1, too long to write out."
        rows.append(("Not exact", count))
    if analysis.labels is None or not analysis.shortcuts:
        return rows
    rows += [("Example", str(analysis.example)), ("What to label", labelling(analysis))]
    if analysis.weak is None or analysis.complete is None:
        return rows
    if (within := analysis.within_support) and within.count < analysis.remappings:
        left = in_words(within, "shortcut")
        rows.append(("Or enforce", f"{_ENFORCING} That would leave {left}."))
    if family and program.partial and not analysis.enforced:
        rows.append(("What to collect", _collecting(analysis)))
    verdicts = {"Weakly aware": analysis.weak, "Completely aware": analysis.complete}
    for title, verdict in verdicts.items():
        rows.append((title, f"{_ANSWERS[verdict.holds]} {verdict.reason}"))
    return rows


def as_text(analysis: Analysis) -> str:
    lines = [textwrap.fill(headline(analysis), 88), ""]
    for title, text in sections(analysis):
        lines.append(
            textwrap.fill(text, 88, initial_indent=f"{title:18}", subsequent_indent=" " * 18)
        )
    return "\n".join(lines)


def as_html(analysis: Analysis) -> str:
    rows = [(title, escape(text)) for title, text in sections(analysis)]
    if analysis.confusion_sets and analysis.shortcuts:
        sets, spell = analysis.confusion_sets.items(), analysis.program.spell
        lines = "<br>".join(
            escape(f"{spell(w)} → {first_few(map(spell, found), ' ')}") for w, found in sets
        )
        rows.append(("Confusion sets", f"<details><summary>Show</summary>{lines}</details>"))
    cell = 'style="text-align: left; vertical-align: top"'
    body = "".join(f'<tr><th scope="row" {cell}>{t}</th><td {cell}>{x}</td></tr>' for t, x in rows)
    return (
        '<div class="nesy-report tex2jax_ignore mathjax_ignore">'
        f"<p><strong>{escape(headline(analysis))}</strong></p><table>{body}</table></div>"
    )


def as_data(analysis: Analysis) -> dict[str, Any]:
    program = analysis.program
    data: dict[str, Any] = {
        "verdict": headline(analysis),
        "program": program.text,
        "concepts": dict(program.concepts),
        "family": analysis.family,
        "worlds": program.world_count,
        "seen_worlds": program.support_size,
        "remappings": analysis.remappings,
        "shortcuts": analysis.shortcuts,
        "exact": analysis.exact,
        "maps": analysis.maps,
    }
    if types := {c.name: list(c.type.values) for c in program.concepts if c.type}:
        data["values"] = types
    if program.notes:
        data["notes"] = list(program.notes)
    if formula := _formula(analysis):
        data["remappings_formula"] = formula
    if program.noisy:
        coarser = analysis.keeping_likeliest
        data |= {"noisy": True, "keeping_likeliest": coarser and coarser.count - 1}
    if analysis.learned:
        data["learned"] = True
    if analysis.enforced:
        data["within_support"] = True
    if within := analysis.within_support:
        data["shortcuts_within_support"] = within.count - 1
    if analysis.labels is None:
        return data
    example, collect, sets = analysis.example, analysis.collect, analysis.confusion_sets
    return data | {
        "weakly_aware": analysis.weakly_aware,
        "completely_aware": analysis.completely_aware,
        "labels_needed": analysis.labels_needed,
        "example": example and str(example),
        "weak": analysis.weak and _verdict_data(analysis.weak),
        "complete": analysis.complete and _verdict_data(analysis.complete),
        "labels": {
            "values": [{"concept": name, "value": value} for name, value in analysis.labels.values],
            "smallest": analysis.labels.smallest,
        },
        "collect": collect
        and {
            "worlds": _lists(collect.worlds),
            "shortcuts_left": list(collect.shortcuts_left),
            "smallest": collect.smallest,
            "best_alone": [{"world": list(w), "removes": n} for w, n in collect.best_alone],
        },
        "confusion_sets": sets
        and [{"world": list(world), "readings": _lists(images)} for world, images in sets.items()],
    }


def labelling(analysis: Analysis) -> str:
    plan = analysis.labels
    if plan is None:
        return ""
    concepts = {concept.name: concept for concept in analysis.program.concepts}
    values = first_few(
        str(v) if n is None else f"{n}={concepts[n].spell(v)}" for n, v in plan.values
    )
    which = f"{len(plan.values)} values: {values}" if plan.values[1:] else f"the value {values}"
    proof = "and no fewer will do" if plan.smallest else "but it is not proved smallest"
    also = " Any concept of the same type will do." if analysis.family == "typed" else ""
    if analysis.family == "any" or analysis.program.has_scenes:
        which += _BESIDE.get(analysis.family, "")
    return f"Label examples of {which}. That rules out every shortcut, {proof}.{also}"


def _noise(analysis: Analysis) -> str:
    program, coarser = analysis.program, analysis.keeping_likeliest
    rows = program.chances
    said = (
        f"β gives one of {_counted(len(rows), 'distribution')} p(y|c), which a remapping must keep."
    )
    if 1 < len(rows) <= _COMPARED:
        gap = min(sum(map(abs, map(operator.sub, *pair))) for pair in combinations(rows, 2)) / 2
        said += f" The closest two differ by {gap:.2g} in total variation."
    if coarser is None:
        return said
    return (
        f"{said} If only the likeliest label had to be kept, there would be "
        f"{in_words(coarser, 'shortcut')}. A network that is unsure of the concepts may also give "
        "the right p(y|x), and no count covers that."
    )


def _collecting(analysis: Analysis) -> str:
    plan = analysis.collect
    if plan is None:
        return "The search reached its limit before it had a plan."
    if not plan.worlds:
        removes = "removes" if plan.smallest else "was found to remove"
        return f"No unseen world {removes} a shortcut."
    left = plan.shortcuts_left[-1]
    result = f"leave {_counted(left, 'shortcut')}" if left else "remove every shortcut"
    proof = "This is not proved smallest."
    if plan.smallest:
        proof = "No worlds do better, and no fewer do as well."
    worlds = first_few(map(analysis.program.spell, plan.worlds))
    return f"Labelled examples of {worlds} would {result}. {proof}"


def _formula(analysis: Analysis) -> str | None:
    if not isinstance(analysis.found, Anywhere) or analysis.exact:
        return None
    exponents = Counter[int]()
    for base, exponent in analysis.found.powers:
        exponents[base] += exponent
    if len(exponents) > _LISTED:
        return f"about 10^{sum(math.log10(base) * power for base, power in exponents.items()):.6g}"
    return " × ".join(f"{base}^{power}" for base, power in sorted(exponents.items()) if base > 1)


def _verdict_data(verdict: Verdict) -> dict[str, Any]:
    witness = verdict.witness
    return {
        "holds": verdict.holds,
        "reason": verdict.reason,
        "world": verdict.world and list(verdict.world),
        "evidence": _lists(verdict.evidence),
        "witness": list(map(str, witness)) if isinstance(witness, tuple) else witness,
    }


def _lists(worlds: Iterable[World]) -> list[list[int]]:
    return [list(world) for world in worlds]
