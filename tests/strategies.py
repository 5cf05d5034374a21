"""Random programs, each with the plain table that defines it."""

import math
from itertools import product

import torch
from hypothesis import strategies as st

from nesy import Program
from nesy.distributions import Factorised, Mixture, Table

BATCH = 3


def all_worlds(sizes):
    return list(product(*map(range, sizes)))


@st.composite
def tables(draw, sizes=None):
    sizes = draw(st.lists(st.integers(2, 3), min_size=1, max_size=4) if sizes is None else sizes)
    labels = st.integers(0, draw(st.integers(1, 3)))
    return tuple(sizes), {world: draw(labels) for world in all_worlds(sizes)}


@st.composite
def noisy_tables(draw, sizes=None):
    """Each world has one of a few distributions, of which some share their likeliest label."""
    sizes, table = draw(tables(sizes))
    rows = [{0: 0.75, 1: 0.25}, {0: 0.5, 1: 0.125, 2: 0.375}, {1: 1.0}, {2: 0.25, 1: 0.75}]
    return sizes, {world: rows[label] for world, label in table.items()}


def program_of(sizes, table, **options):
    concepts = dict(zip("abcdefgh", sizes, strict=False))
    return Program(lambda *world: table[world], **{"concepts": concepts} | options)


def random_distribution(kind, sizes, generator):
    """A distribution, its world probabilities computed plainly, and the logits behind both."""
    worlds = all_worlds(sizes)
    bits, table, weights = logits = [
        torch.randn(shape, generator=generator, dtype=torch.float64, requires_grad=True)
        for shape in [(BATCH, len(sizes), max(sizes)), (BATCH, len(worlds)), (BATCH, 2)]
    ]
    factors = [bits[:, i, :size].softmax(1) for i, size in enumerate(sizes)]
    products = [math.prod(f[:, v] for f, v in zip(factors, w, strict=True)) for w in worlds]
    parts = [Factorised(bits, sizes), Table(table, sizes)]
    plain = [torch.stack(products, 1), table.softmax(1)]
    parts.append(Mixture(parts[:], weights))
    plain.append((torch.stack(plain, 2) * weights.softmax(1)[:, None]).sum(2))
    return parts[kind], plain[kind], logits
