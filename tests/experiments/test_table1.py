import nesy


def test_table1_does_not_mark_a_coin_toss_as_best():
    table = nesy.experiments.Table1.of(nesy.recorded())
    toss = table["xor", "independent", "semantic", "concept_ece"]
    assert toss.best
    assert not toss.marked
    assert table["xor", "independent", "semantic", "label_accuracy"].marked
    assert f"<strong>{toss.ours}" not in table._repr_html_()
    assert "independent, semantic on xor" in table._repr_html_()
