import pytest
from hypothesis import given

from nesy import Program
from nesy.logic.language.writing import expression_for
from tests.strategies import program_of, tables


@given(tables())
def test_a_written_expression_has_the_same_table(case):
    program = program_of(*case)
    assert Program(expression_for(program), concepts=program.concepts) == program


@pytest.mark.parametrize(
    "text", ["a xor b", "not (a xor b xor c)", "not a or not b", "a and b", "(a and b) or c"]
)
def test_familiar_programs_come_back_as_written(text):
    assert expression_for(Program(text)) == text
