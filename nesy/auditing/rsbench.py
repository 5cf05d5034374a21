"""The prediction files of rsbench (Bortolotti et al., 2024), which have no header."""

from dataclasses import replace

import torch

from nesy.auditing.columns import Reader
from nesy.auditing.evidence import Evidence, first_unnormalised
from nesy.auditing.naming import Naming
from nesy.distributions.factorised import padded
from nesy.errors import NesyError
from nesy.tables.schema import Schema

_LAYOUT = "each label's probability, the true label, each value's probability, the true concepts"


def read_rsbench(schema: Schema, naming: Naming) -> Evidence:
    """The program fixes the width of every block but the first."""
    program, table = naming.program, schema.table
    parts = len(last) if isinstance(last := program.labels[-1], tuple) else 1
    widths = [parts, *program.sizes, len(program.sizes)]
    try:
        if (spare := len(table.columns) - sum(widths)) < 1:
            raise NesyError(
                f"That takes more than {sum(widths)} columns, and it has {len(table.columns)}."
            )
        blocks = torch.arange(len(table.columns)).split([spare, *widths])
        answers, labels, *values, truths = ([table.columns[i] for i in block] for block in blocks)
        reader = Reader(replace(schema, label=tuple(labels), truths=tuple(truths)), naming)
        marginals = [
            reader.shares(columns, c.name, [f"{c.name}={c.spell(v)}" for v in range(c.values)])
            for columns, c in zip(values, program.concepts, strict=True)
        ]
        truth = reader.truth()
    except NesyError as error:
        raise NesyError(
            f"{table.name} has no header, so it was read in rsbench's layout: {_LAYOUT}. If that "
            f"is its layout, check --values and --concepts. If not, name its columns.\n{error}"
        ) from None
    own, notes = None, ["The file has no header, and was read in rsbench's layout."]
    if parts == 1 and len(answers) == len(program.labels):
        for column, label in zip(answers, program.labels, strict=True):
            reader.take(column, "predictions", f"predicted probability of the label {label}")
        shares = torch.stack([*map(reader.numbers, answers)], 1)
        if first_unnormalised(shares) is not None:
            shares = shares.softmax(1)
            notes.append("Its first columns do not sum to 1, and were read as the labels' logits.")
        own = shares.argmax(1), shares.amax(1).clamp_max(1)
    return Evidence(
        padded(marginals), *truth, own, reader.columns, (*notes, *reader.notes.values())
    )
