"""Theory beside experiment: did training find a remapping that the analyser lists?"""

import csv
from dataclasses import fields

from nesy.datasets import data_folder
from nesy.errors import NesyError
from nesy.logic import Tally
from nesy.logic.analysis.analyser import analyse
from nesy.logic.analysis.remappings.families import sees_everything
from nesy.training.run import Run


def predicted_by_analysis(run: Run, family: str | None = None) -> bool:
    """Is the run's most probable reading of each world a remapping of its model's family?"""
    if not run.learned.worlds:
        raise NesyError("the run has too few test examples of each world to say how it reads them")
    family, program = family or run.config.matching_family, run.config.program
    analysis = analyse(program, family, count_only=True)
    pairs = run.learned.worlds
    if sees_everything(program, family):
        return all(predicted in analysis.confusion_set(world) for world, predicted in pairs)
    return any(
        all(r.apply(w) == predicted for w, predicted in pairs) for r in analysis.found.listing
    )


def recorded_census() -> list[Tally]:
    """The census of four bits that ships with the project, made by `nesy census`."""
    text = (data_folder() / "results" / "census" / "census-4.csv").read_text(encoding="utf-8")
    counts = [field.name for field in fields(Tally)[3:]]
    return [
        Tally(4, row["family"], row["uses_every_bit"] == "True", *(int(row[n]) for n in counts))
        for row in csv.DictReader(text.splitlines())
    ]
