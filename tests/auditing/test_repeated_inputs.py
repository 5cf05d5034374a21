import pandas as pd
import pytest

import nesy


def hedged(pictures, column):
    """600 pairs that a model is 50% sure of. Two thirds of the pictures show a 0."""
    rows = []
    for row in range(600):
        a, b = row % pictures, (row * 7 + 1) % pictures
        shown = {f"a_{column}": f"{a}.png", f"b_{column}": f"{b}.png"}
        true = {"a_true": int(a % 3 == 0), "b_true": int(b % 3 == 0)}
        rows.append({**shown, "a_0": 0.5, "a_1": 0.5, "b_0": 0.5, "b_1": 0.5, **true})
    return pd.DataFrame(rows)


@pytest.mark.parametrize("column", ["image", "text"])
@pytest.mark.parametrize(("pictures", "verdict"), [(12, "unknown"), (600, "underconfident")])
def test_a_picture_that_is_read_again_is_no_more_evidence(column, pictures, verdict):
    audit = nesy.audit("xor", hedged(pictures, column))
    assert [concept.honesty for concept in audit.concepts] == [verdict] * 2


def test_blanks_are_not_one_picture():
    audit = nesy.audit("xor", hedged(12, "image").assign(a_image=""))
    assert [concept.honesty for concept in audit.concepts] == ["underconfident", "unknown"]
