"""What the editor shows for a state. Plain Python: on the site, this runs in the browser."""

import json
import math
import shlex
from itertools import islice
from typing import Any

from nesy.logic import Analysis, NesyError, Program, World, analyse, report
from nesy.logic.concepts import spell
from nesy.logic.tasks import TASKS, TWO_BIT_PROGRAMS
from nesy.logic.writing import expression_for
from nesy.widgets.drawings import drawing

SECONDS = 3
TABLE_WORLDS = 128
ARROWS = 24

DEFAULT: dict[str, Any] = {
    "program": "a xor b",
    "concepts": "",
    "values": None,
    "family": "shared",
    "unseen": None,
}
"""`unseen` lists the worlds left out of training, as "0,1". None keeps a task's own support."""

PRESETS: dict[str, dict[str, Any]] = {
    "XOR": {"program": "a xor b"},
    "Traffic Lights": {"program": "not a or not b"},
    "One bit ignored": {"program": "a", "concepts": "a,b", "family": "separate"},
    "Two bits ignored": {"program": "a", "concepts": "a,b,c", "family": "separate"},
    "Parity of three bits": {"program": "a xor b xor c", "family": "separate"},
    "Sum of two bits": {"program": "a + b"},
    "Odd or even sum": {"program": "(a + b) % 2", "values": 4},
    "MNIST-Half": {"program": "mnist-half"},
    "MNIST-Even-Odd": {"program": "mnist-even-odd"},
    "Driving": {"program": "driving", "family": "permuted"},
}


def answer(question: dict[str, Any]) -> dict[str, Any]:
    """The analysis of `question["state"]`, after a click on the cell `question["click"]` if any.

    A question with `draw` gets the diagram instead, for the label at that place.
    """
    try:
        state = {**DEFAULT, **question["state"]}
        if "draw" in question:
            return drawing(program_of(state), question["draw"])
        if question.get("click") is not None:
            state = _clicked(state, question["click"])
        program = program_of(state)
        return _shown(state, analyse(program, state["family"], time_limit=SECONDS))
    except NesyError as error:
        return {"error": str(error)}


def answer_json(question: str) -> str:
    """`answer`, for a caller in another language."""
    return json.dumps(answer(json.loads(question)))


def program_of(state: dict[str, Any]) -> Program:
    """The program of an editor's state."""
    listed = state["concepts"].strip() or None
    program = Program(state["program"], concepts=listed, values=state["values"])
    if state["unseen"] is None or program.world_count > TABLE_WORLDS:
        return program
    unseen = set(state["unseen"])
    return program.with_support([world for world in program.worlds() if key(world) not in unseen])


def key(world: World) -> str:
    return ",".join(map(str, world))


def split_of(program: Program) -> str | None:
    """Which of the four worlds of two bits share a label, such as "0110". None for other shapes."""
    if program.sizes != (2, 2):
        return None
    labels = list(program.truth_table().values())
    return "".join(str(list(dict.fromkeys(labels)).index(label)) for label in labels)


def two_bit_programs() -> dict[str, str]:
    """Each split of the four worlds, and the atlas's program for it."""
    return {str(split_of(Program(text, concepts="a,b"))): text for text in TWO_BIT_PROGRAMS}


def _clicked(state: dict[str, Any], cell: str) -> dict[str, Any]:
    """The state in which one world has moved on to the next label."""
    program = program_of(state)
    table = program.truth_table()
    cycle = (0, 1) if set(program.labels) <= {0, 1} else program.labels
    for world, label in table.items():
        if key(world) == cell:
            table[world] = cycle[(cycle.index(label) + 1) % len(cycle)]
    text = expression_for(Program(lambda *world: table[world], concepts=program.concepts))
    listed = ",".join(name if size == 2 else f"{name}:{size}" for name, size in program.concepts)
    unseen = [key(world) for world in table if not program.support(world)]
    return {**state, "program": text, "concepts": listed, "values": None, "unseen": unseen or None}


def _shown(state: dict[str, Any], analysis: Analysis) -> dict[str, Any]:
    program = analysis.program
    partial = program.partial
    sets = analysis.confusion_sets or {}
    return {
        "state": state,
        "headline": report.headline(analysis),
        "sections": report.sections(analysis),
        "confusion": [[spell(world), list(map(spell, images))] for world, images in sets.items()],
        "table": _table(analysis) if program.world_count <= TABLE_WORLDS else None,
        "split": split_of(program),
        "partial": partial,
        "command": _command(state, program),
    }


def _table(analysis: Analysis) -> dict[str, Any]:
    program = analysis.program
    worlds = list(program.worlds())
    place = {world: index for index, world in enumerate(worlds)}
    seen = list(program.support.worlds())
    down = len(program.sizes) // 2
    return {
        "names": program.names,
        "down": down,
        "columns": math.prod(program.sizes[down:]),
        "worlds": [key(world) for world in worlds],
        "labels": [str(program.diagram(world)).replace(" ", "") for world in worlds],
        "seen": [program.support(world) for world in worlds],
        "shortcuts": [
            {
                "text": str(shortcut),
                "arrows": [(place[w], place[v]) for w in seen if (v := shortcut.apply(w)) != w],
            }
            for shortcut in islice(analysis.found.shortcuts(), ARROWS)
        ],
        "more": analysis.shortcuts > ARROWS,
    }


def _command(state: dict[str, Any], program: Program) -> dict[str, str | None]:
    """How to train this program in a terminal, and the support file that it then needs."""
    text = " ".join(state["program"].split())
    words = ["nesy", "train", f"({text})" if text.startswith("-") else text]
    if state["concepts"].strip():
        words += [f"--concepts={state['concepts'].strip()}"]
    if state["values"] is not None:
        words += ["--values", str(state["values"])]
    support = None
    own = program.partial or program.name in TASKS
    if own and state["unseen"] is not None and program.world_count <= TABLE_WORLDS:
        words += ["--support", "seen.csv"]
        support = "\n".join([",".join(program.names), *map(key, program.support.worlds())]) + "\n"
    return {"line": shlex.join(words), "support": support}
