"""The encoding of remappings that may also reorder the concepts."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from itertools import combinations

from nesy.logic.analysis.search.base import Solution
from nesy.logic.analysis.search.encoding import Encoding, Step, Taken
from nesy.logic.analysis.search.formulas import TRUE, Formula, Formulas
from nesy.logic.analysis.search.partitions import Partition, all_partitions, match
from nesy.logic.analysis.search.solver import Problem
from nesy.logic.diagrams.bits import mask_of, members
from nesy.logic.diagrams.support import SeenValues
from nesy.logic.program import Program


class Permuted(Encoding):
    """Each concept has a variable that picks its `Partition`, and one for each block of it.

    `taken` lists the partitions picked so far, since no source may be used twice. With `pooled`,
    sources that β treats alike are taken in a fixed order, and the variable's value only says which
    of those still free was meant. That counts n! orders at the cost of one, but `gives` cannot
    then be asked. With `literal`, remappings that agree on the support count apart.
    """

    def __init__(
        self,
        program: Program,
        seen: SeenValues,
        formulas: Formulas,
        pooled: bool,
        literal: bool = False,
    ) -> None:
        super().__init__(program, seen, formulas)
        self.partitions = partitions = (
            [Partition({i: {v: v for v in range(size)}}) for i, size in enumerate(program.sizes)]
            if literal
            else all_partitions(seen, formulas.clock.tick)
        )
        self.sources = [partition.sources for partition in partitions]
        self.everything = (1 << len(program.sizes)) - 1
        simple = [
            r.size == 1 if s == self.everything else s.bit_count() == 1
            for r, s in zip(partitions, self.sources, strict=True)
        ]
        self.pools = (
            self._pools() if pooled and all(simple) else [[r] for r in range(len(partitions))]
        )
        self.pooled = len(self.pools) < len(partitions)
        self.pickers, self.entries = [], []
        blocks = max(partition.size for partition in partitions)
        for concept, size in enumerate(program.sizes):
            own = min(
                (r for r, s in enumerate(self.sources) if s >> concept & 1),
                key=lambda r: self.sources[r].bit_count(),
            )
            value_of = {block: value for value, block in partitions[own].blocks[concept].items()}
            self.pickers.append(self.variable(len(partitions), own, 2 * concept))
            self.entries.append(
                [self.variable(size, value_of.get(b, 0), 2 * concept + 1) for b in range(blocks)]
            )
        self._free = cache(self._find_free)
        self._layout = cache(self._find_layout)
        self._may_read = cache(self._find_may_read)

    def problem(self) -> Problem:
        parts = [self.keeps(0, self.seen_beta, self.beta)]
        parts += [self._used_once(group) for group in self._rivals()]
        for concept in range(len(self.pickers)):
            arms = [(self._is_own(concept, pool[0]), mask_of(pool)) for pool in self.pools]
            parts.append(self._pick(concept, arms))
        formula, pickers = self.formulas.conjoin(parts), mask_of(self.pickers)
        return Problem(formula, self.domains, self.identity, self.layers, self.twins(), pickers)

    def read(self, concept: int, true: int, remapped: int, taken: Taken) -> Formula:
        gone = mask_of(s.bit_length() - 1 for r in taken if (s := self.sources[r]).bit_count() == 1)
        arms = []
        for index, mask, after in self._free(taken):
            if self._may_read(concept, index):
                source = next(members(self.sources[index] & ~gone))
                blocks = self.partitions[index].blocks[source]
                variables = {value: self.entries[concept][block] for value, block in blocks.items()}
                if self.partitions[index].size == 1:
                    arms.append((self._constant(concept, true, remapped, after), mask))
                else:
                    step = Step(source, variables, forget=self.sources[index].bit_count() == 1)
                    arms.append((self.step(concept, true, remapped, step, after), mask))
        return self._pick(concept, arms)

    def decode(self, values: Sequence[int]) -> Solution:
        picked = [values[picker] for picker in self.pickers]
        for pool in self.pools if self.pooled else ():
            free = list(pool)
            for concept, index in enumerate(picked):
                if index in pool and len(pool) > 1:
                    picked[concept] = free.pop(pool.index(index) - (len(pool) - len(free)))
        sources = match(tuple([self.sources[index] for index in picked])) or ()
        maps = [
            tuple([spare if entry is None else values[entry] for entry, spare in layout])
            for layout in map(self._layout, range(len(picked)), picked, sources)
        ]
        return sources, tuple(maps)

    def _find_layout(self, concept: int, index: int, source: int) -> list[tuple[int | None, int]]:
        """For each value of `source`, its variable, and a result for when it was never seen."""
        blocks, entries = self.partitions[index].blocks[source], self.entries[concept]
        last = self.program.sizes[concept] - 1
        inputs = range(self.program.sizes[source])
        return [(entries[blocks[v]] if v in blocks else None, min(v, last)) for v in inputs]

    def gives(self, concept: int, values: Callable[[int], Iterable[int]], results: int) -> Formula:
        arms = []
        for index, partition in enumerate(self.partitions):
            source, blocks = next(iter(partition.blocks.items()))
            entries = {self.entries[concept][blocks[value]] for value in values(source)}
            arms.append((frozenset(self.formulas.within(e, results) for e in entries), 1 << index))
        return self._pick(concept, arms)

    def _pick(self, concept: int, arms: Iterable[tuple[Formula, int]]) -> Formula:
        picker = self.pickers[concept]
        return self.formulas.branch(picker, arms, self.domains[picker])

    def _constant(self, concept: int, true: int, remapped: int, taken: Taken) -> Formula:
        entry, fix = self.entries[concept][0], self.functions.fix
        arms = [
            (self.keeps(concept + 1, true, fix(remapped, concept, result), taken), 1 << result)
            for result in range(self.program.sizes[concept])
        ]
        return self.formulas.branch(entry, arms, self.domains[entry])

    def _find_free(self, taken: Taken) -> list[tuple[int, int, Taken]]:
        """Each partition that can follow `taken`, with the picker's values and the new `taken`."""
        self.formulas.hold(4 * len(self.pools))
        return [choice for pool in self.pools for choice in self._take(pool, taken)]

    def _take(self, pool: list[int], taken: Taken) -> Iterator[tuple[int, int, Taken]]:
        if self.sources[pool[0]] == self.everything:
            # It fits whichever source the others leave over.
            yield pool[0], 1 << pool[0], taken
            return
        free = pool if len(pool) == 1 else [index for index in pool if index not in taken]
        if free:
            after = tuple(sorted((*taken, free[0])))
            if match(tuple(self.sources[index] for index in after)) is not None:
                yield free[0], mask_of(free), after

    def _rivals(self) -> list[list[list[int]]]:
        """The pools, in groups that compete for the same sources."""
        groups: dict[int, list[list[int]]] = {}
        for pool in self.pools:
            wanted, group = mask_of(s for i in pool for s in self.partitions[i].blocks), [pool]
            if self.sources[pool[0]] != self.everything:
                for other in [other for other in groups if other & wanted]:
                    wanted, group = wanted | other, groups.pop(other) + group
                groups[wanted] = group
        return list(groups.values())

    def _used_once(self, group: list[list[int]]) -> Formula:
        others = (1 << len(self.partitions)) - 1 & ~mask_of(i for pool in group for i in pool)

        @cache
        def rest(concept: int, taken: Taken) -> Formula:
            if concept == len(self.pickers):
                return TRUE
            self.formulas.hold(3)
            choices = [choice for pool in group for choice in self._take(pool, taken)]
            arms = [(rest(concept + 1, after), mask) for _, mask, after in choices]
            arms += [(rest(concept + 1, taken), others)] if others else []
            return self._pick(concept, arms)

        return rest(0, ())

    def _is_own(self, concept: int, index: int) -> Formula:
        """The map belongs to this partition and no coarser one, and its spare variables are 0."""
        if not self._may_read(concept, index):
            return None
        partition, entries = self.partitions[index], self.entries[concept]
        parts: list[Formula] = [
            frozenset(self.formulas.within(e, 1) for e in entries[partition.size :])
        ]
        if not (self.all_seen and len(self.distinct[concept]) > 1):
            parts += [self._some_differ(entries, groups) for groups in partition.coarser]
        return self.formulas.conjoin(parts)

    def _some_differ(self, entries: list[int], groups: Sequence[Sequence[int]]) -> Formula:
        branch, domain = self.formulas.branch, self.domains[entries[0]]
        later: Formula = None
        for first, *others in reversed(groups):
            arms = []
            for value in members(domain):
                rest = later
                for block in reversed(others):
                    same = 1 << value
                    rest = branch(entries[block], [(rest, same), (TRUE, domain & ~same)], domain)
                arms.append((rest, 1 << value))
            later = branch(entries[first], arms, domain)
        return later

    def _find_may_read(self, concept: int, index: int) -> bool:
        """With every world seen, a source must matter to β just as the concept that reads it."""
        if not self.all_seen:
            return True
        partition = self.partitions[index]
        if partition.size == 1:
            return len(self.distinct[concept]) == 1
        return self._influence(concept) == self._influence(next(iter(partition.blocks)))

    def _influence(self, concept: int) -> list[int]:
        fixed = (self.functions.fix(self.beta, concept, value) for value in self.distinct[concept])
        return sorted(map(self.frequencies, fixed))

    def _pools(self) -> list[list[int]]:
        pools: list[list[int]] = []
        for index, partition in enumerate(self.partitions):
            pool = next((p for p in pools if self._alike(self.partitions[p[0]], partition)), None)
            if pool is None:
                pools.append([index])
            else:
                pool.append(index)
        return pools

    def _alike(self, one: Partition, other: Partition) -> bool:
        """Can two single sources swap places without a change to β or to the support?"""
        if one.size == 1 or other.size == 1:
            return False
        (i,), (j,), fix, sizes = one.blocks, other.blocks, self.functions.fix, self.program.sizes
        return sizes[i] == sizes[j] and all(
            fix(fix(self.seen_beta, i, v), j, w) == fix(fix(self.seen_beta, i, w), j, v)
            for v, w in combinations(range(sizes[i]), 2)
        )
