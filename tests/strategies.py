"""Random programs, each with the plain table that defines it."""

from itertools import product

from hypothesis import strategies as st

from nesy import Program


def all_worlds(sizes):
    return list(product(*map(range, sizes)))


@st.composite
def tables(draw, sizes=None):
    sizes = draw(st.lists(st.integers(2, 3), min_size=1, max_size=4) if sizes is None else sizes)
    labels = st.integers(0, draw(st.integers(1, 3)))
    return tuple(sizes), {world: draw(labels) for world in all_worlds(sizes)}


def program_of(sizes, table, **options):
    concepts = dict(zip("abcdefgh", sizes, strict=False))
    return Program(lambda *world: table[world], concepts=concepts, **options)
