import csv

from nesy.runs.writing import write_csv


def test_text_that_is_marked_gains_exactly_one_quote(tmp_path):
    marked, plain = ["=1", "'=1", "''@a", "'-5", "-a"], ["'tis", "'", "-5", "a='b"]
    write_csv(tmp_path / "t.csv", [{"text": text} for text in marked + plain])
    rows = csv.DictReader((tmp_path / "t.csv").read_text().splitlines())
    assert [row["text"] for row in rows] == [f"'{text}" for text in marked] + plain
