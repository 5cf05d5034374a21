"""The definitions of Section 4, by brute force. A remapping is its images of the support."""

from collections import Counter
from fractions import Fraction
from itertools import combinations, permutations, product
from math import prod


def remappings(sizes, table, support, family, **declared):
    if family == "any":
        return set(product(*([w for w in table if table[w] == table[c]] for c in support)))
    return set(descriptions(sizes, table, support, family, **declared))


def descriptions(sizes, table, support, family, **declared):
    """A remapping for each way to write it with whole maps."""
    concepts = range(len(sizes))
    if family == "shared":
        candidates = (
            tuple(tuple(f[value] for value in c) for c in support)
            for f in product(range(max(sizes)), repeat=max(sizes))
        )
    elif family in ("typed", "inputs"):
        candidates = _by_kind(sizes, support, kinds(sizes, family, **declared))
    else:
        candidates = (
            tuple(tuple(maps[j][c[order[j]]] for j in concepts) for c in support)
            for order in (permutations(concepts) if family == "permuted" else [concepts])
            for maps in product(
                *(product(range(sizes[j]), repeat=sizes[order[j]]) for j in concepts)
            )
        )
    labels = [table[c] for c in support]
    return [images for images in candidates if [table.get(w) for w in images] == labels]


def kinds(sizes, family, types=None, inputs=None):
    """The groups of concepts that each map is applied to."""
    types, found = types or sizes, {}
    for group in inputs if family == "inputs" and inputs else [(i,) for i in range(len(sizes))]:
        ordered = sorted(group, key=lambda i: types[i])
        found.setdefault(tuple(types[i] for i in ordered), []).append(ordered)
    return list(found.values())


def _by_kind(sizes, support, kinds):
    domains = [list(product(*(range(sizes[i]) for i in groups[0]))) for groups in kinds]
    for maps in product(*(product(domain, repeat=len(domain)) for domain in domains)):
        images = [list(c) for c in support]
        for groups, domain, results in zip(kinds, domains, maps, strict=True):
            for group, (c, image) in product(groups, zip(support, images, strict=True)):
                result = results[domain.index(tuple(c[i] for i in group))]
                for i, value in zip(group, result, strict=True):
                    image[i] = value
        yield tuple(map(tuple, images))


def mixture(found, place, weights):
    total, shares = sum(weights), Counter()
    for images, weight in zip(found, weights, strict=True):
        shares[images[place]] += weight
    return Counter({world: Fraction(share) / total for world, share in shares.items()})


def factorises(shares):
    marginals = [Counter() for _ in next(iter(shares))]
    for world, share in shares.items():
        for marginal, value in zip(marginals, world, strict=True):
            marginal[value] += share
    return all(
        shares.get(world, 0) == prod(m[v] for m, v in zip(marginals, world, strict=True))
        for world in product(*marginals)
    )


def completely_aware(found):
    """If any mixture fails to factorise, an even mixture of two remappings does."""
    return all(
        factorises({one: Fraction(1, 2), other: Fraction(1, 2)})
        for images in zip(*found, strict=True)
        for one, other in combinations(set(images), 2)
    )


def pin(concept, value, sizes, family, **declared):
    """What one label fixes: the value, in every concept that the same part of a map writes."""
    if family not in ("typed", "inputs"):
        return None if family == "shared" else concept, value
    alike = (a for groups in kinds(sizes, family, **declared) for a in zip(*groups, strict=True))
    return next(concepts for concepts in alike if concept in concepts), value


def moved(images, support, pin):
    return frozenset(
        pin(i, c[i])
        for c, image in zip(support, images, strict=True)
        for i in range(len(c))
        if image[i] != c[i]
    )


def labels_needed(found, support, pin):
    moves = {moved(images, support, pin) for images in found} - {frozenset()}
    pins = set().union(*moves)
    for size in range(len(pins) + 1):
        if any(all(m.intersection(chosen) for m in moves) for chosen in combinations(pins, size)):
            return size


def prime_implicants(sizes, table, label):
    def forces(partial):
        return all(y == label for w, y in table.items() if all(w[i] == v for i, v in partial))

    partials = (
        frozenset((i, v) for i, v in enumerate(values) if v is not None)
        for values in product(*([None, *range(size)] for size in sizes))
    )
    return {p for p in partials if forces(p) and not any(forces(p - {part}) for part in p)}


def partitions(values):
    """Each as a dict from a value to the first of its block."""
    found = [{}]
    for value in values:
        found = [first | {value: to} for first in found for to in {*first.values(), value}]
    return found


def merges(sizes, table, support, family, **declared):
    """Every partition of each network's seen values that keeps different labels apart."""
    singles = [[i] for i in range(len(sizes))]
    layouts = {
        "shared": [singles],
        "separate": [[s] for s in singles],
        "any": [[range(len(sizes))]],
    }
    networks = layouts.get(family) or kinds(sizes, family, **declared)
    seen = [
        sorted({tuple(c[i] for i in g) for c in support for g in groups}) for groups in networks
    ]
    found = []
    for maps in product(*map(partitions, seen)):
        images = [list(c) for c in support]
        for groups, first in zip(networks, maps, strict=True):
            for group, (c, image) in product(groups, zip(support, images, strict=True)):
                for i, value in zip(group, first[tuple(c[i] for i in group)], strict=True):
                    image[i] = value
        pairs = combinations(zip(support, images, strict=True), 2)
        if all(table[c] == table[d] for (c, one), (d, other) in pairs if one == other):
            found.append(tuple(map(tuple, images)))
    return found
