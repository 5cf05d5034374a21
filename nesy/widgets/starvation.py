"""The reasoning tasks and their recorded runs. These widgets need no kernel once drawn."""

from html import escape
from typing import Any, cast, final

from nesy.errors import check_choice
from nesy.starvation import TASKS, Run, held_out, recorded
from nesy.starvation.puzzles.lego import Chain
from nesy.starvation.puzzles.marking import SHOWN
from nesy.starvation.puzzles.pvr import Hops
from nesy.starvation.puzzles.sets import DRAWS, Drawn
from nesy.starvation.summary import method
from nesy.widgets.base import Widget

_KINDS = ("breaking", "following")


@final
class Stepper(Widget):
    """Works through a test example a step at a time, beside what recorded networks answered."""

    kind = "stepper"

    def __init__(self, task: str = "lego-pair") -> None:
        check_choice("reasoning task", task, DRAWS)
        example = held_out(task, TASKS[task].share, 1)["breaking"][0].puzzle
        words = (
            f"An example of {task} is “{example.text}”, with the answers "
            f"{', '.join(map(str, example.answers))}. It breaks the rule that {TASKS[task].rule}."
        )
        tasks = {name: _stepped(name) for name in DRAWS}
        super().__init__({"task": task, "tasks": tasks}, f"<p>{escape(words)}</p>")


@final
class Feeder(Widget):
    """Sliders for the size and the share, over the recorded runs of the reasoning tasks."""

    kind = "feeder"

    def __init__(self, task: str = "pvr") -> None:
        check_choice("reasoning task", task, DRAWS)
        super().__init__(
            {"task": task, "tasks": {name: _fed(name) for name in DRAWS}},
            "<p>Recorded training curves, for each size of training set and each share of it that "
            "follows the spurious rule. The figures below show where they end.</p>",
        )


def _stepped(task: str) -> dict[str, Any]:
    share = TASKS[task].share
    runs, sets = recorded(task, share=share), held_out(task, share, SHOWN)
    sizes = sorted({run.config.size for run in runs})
    networks = [[run for run in runs if run.config.size == n] for n in (sizes[0], sizes[-1])]
    examples = {
        kind: [
            {
                **_steps(drawn),
                "given": [[run.tests[kind].shown[index] for run in group] for group in networks],
            }
            for index, drawn in enumerate(sets[kind])
        ]
        for kind in _KINDS
    }
    # Open on an example that some network gets wrong, so that there is something to see.
    examples["breaking"].sort(key=_all_right)
    note = f"Recorded at a share of {share:g}. {method(runs[0])}"
    return {"rule": TASKS[task].rule, "sizes": [sizes[0], sizes[-1]], "note": note, **examples}


def _all_right(example: dict[str, Any]) -> bool:
    answers = ([value for value, _ in run] for group in example["given"] for run in group)
    return all(given == list(example["answers"]) for given in answers)


def _steps(drawn: Drawn) -> dict[str, Any]:
    """The example's `cells`, and for each step the cell it reads and the answer it settles."""
    puzzle, ruled = drawn
    return _hops(puzzle) if isinstance(puzzle, Hops) else _chain(cast(Chain, puzzle), ruled)


def _chain(puzzle: Chain, ruled: int | None) -> dict[str, Any]:
    steps = []
    for position, (clause, value) in enumerate(zip(puzzle.clauses, puzzle.answers, strict=True)):
        name, _, source = clause.partition(" = ")
        known = f"{source[-1]} is {puzzle.answers[position - 1]}, and {clause}, so " * (
            position > 0
        )
        steps.append(
            {
                "cell": puzzle.order.index(position),
                "words": f"{known or 'The chain starts here: '}{name} is {value}.",
                "answer": position,
                "ruled": position == ruled,
            }
        )
    names = [clause[0] for clause in puzzle.clauses]
    cells = [puzzle.clauses[position] for position in puzzle.order]
    return {"cells": cells, "names": names, "answers": puzzle.answers, "steps": steps}


def _hops(puzzle: Hops) -> dict[str, Any]:
    *hops, end = puzzle.path
    steps: list[dict[str, Any]] = [
        {
            "cell": place,
            "words": f"{'Start on' if turn == 0 else 'Land on'} {puzzle.numbers[place]}, so hop "
            f"{puzzle.numbers[place]} to the right, wrapping at the end.",
        }
        for turn, place in enumerate(hops)
    ]
    words = (
        f"Land on {puzzle.answers[0]}, which is the answer. The last hop was "
        f"{puzzle.numbers[hops[-1]]}, so the spurious rule says {puzzle.guess}."
    )
    steps.append({"cell": end, "words": words, "answer": 0, "ruled": True})
    return {"cells": puzzle.numbers, "names": ["answer"], "answers": puzzle.answers, "steps": steps}


def _fed(task: str) -> dict[str, Any]:
    runs = [run for run in recorded(task) if run.config.share is not None]
    return {
        "rule": TASKS[task].rule,
        "share": TASKS[task].share,
        "note": method(runs[0]),
        "runs": [_course(run) for run in runs],
    }


def _course(run: Run) -> dict[str, Any]:
    return {
        "size": run.config.size,
        "share": run.config.share,
        "seed": run.config.seed,
        "curve": [(point.step, point.accuracy, point.shifted_accuracy) for point in run.curve],
        "test": (run.accuracy, run.shifted_accuracy),
    }
