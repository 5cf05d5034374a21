"""Grounding a query once. Only this module needs the `problog` package.

Each probability is replaced by a tag, so that a ground atom says which choice it is a value of.
"""

import re
from collections.abc import Hashable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from problog.cycles import break_cycles
from problog.engine import DefaultEngine, UnknownClause
from problog.errors import NonGroundQuery, ProbLogError
from problog.formula import LogicDAG, LogicFormula
from problog.logic import AnnotatedDisjunction, Clause, Constant, Or, Term, Var, list2term
from problog.program import PrologString, SimpleProgram

from nesy.errors import LimitError, NesyError, did_you_mean
from nesy.logic import limits
from nesy.logic.analysis.clock import Clock, OutOfBudgetError
from nesy.logic.labels import Label, as_label, label_order
from nesy.tables.formats.prolog.choices import Atom, Choice, Gate, Ground

_TAG, _ANSWER, _VALUELESS = "nesy_choice", "nesy_answer", "nesy_valueless_"
_UNLEARNED = "nesy_unlearned"
_EXAMPLE = '--query "plus(a, b, Z)"'


def ground(path: Path, text: str, query: str | None) -> Ground:
    """DeepProbLog loads library(lists) itself, so a program that lacks a predicate gets it too."""
    try:
        return _ground(path, text, query)
    except UnknownClause:
        return _ground(path, f"{text}\n:- use_module(library(lists)).", query)


def _ground(path: Path, text: str, query: str | None) -> Ground:
    source = PrologString(text, source_root=str(path.parent), source_files=[str(path.resolve())])
    statements = list(source)
    if any(head.functor == "evidence" for s in statements for head in _heads(s)[0]):
        raise NesyError(
            "its evidence rules out some worlds, and is not read. Take it out, and give the worlds "
            "that are seen with --support."
        )
    goal = _goal(statements, query)
    variables: dict[str, Any] = {}
    body = _with_named_variables(goal, variables)
    program = SimpleProgram()
    program.source_root, program.source_files = source.source_root, source.source_files
    program.line_info = source.line_info
    for index, statement in enumerate(statements):
        program.add_statement(_tagged(index, statement))
    program.add_statement(Clause(Term(_ANSWER, *variables.values()), body))
    try:
        formula, acyclic = _run(program, Term(_ANSWER, *[None] * len(variables)))
    except NonGroundQuery:
        raise NesyError(
            f"an answer to {goal} leaves a variable unbound, so it is no label"
        ) from None
    except ProbLogError as error:
        if reached := re.search(rf"{_VALUELESS}(\d+)", str(error)):
            (head,), _ = _heads(statements[int(reached[1])])
            raise NesyError(
                f"{head.probability} is no concept, as it does not list two or more values. Write "
                "it as in nn(net, [X], Y, [0, 1, 2]), or for a bit nn(net, [X])."
            ) from None
        _check_defined(goal, statements)
        raise
    # A choice is a concept even where the query turns out not to depend on it.
    tagged = [node for _, node, kind in formula if kind == "atom" and not node.is_extra]
    choices = {_key(node): _choice(node.probability) for node in tagged}
    if any(choice.network for choice in choices.values()):
        _check_learned(tagged)
    nodes: dict[int, Atom | Gate] = {}
    for index, node, kind in acyclic:
        if kind != "atom":
            nodes[index] = Gate(kind == "conj", tuple(node.children))
        elif not node.is_extra:
            nodes[index] = Atom(_key(node), int(node.probability.args[1]))
    answers = [(_answer(term), key) for term, key in acyclic.queries() if key is not None]
    answers.sort(key=lambda answer: label_order(answer[0]))
    constants = [str(term) for term in _subterms(goal) if term.is_ground()]
    return Ground(str(goal), bool(variables), constants, choices, nodes, answers)


def _run(program: Any, goal: Any) -> tuple[Any, Any]:
    """The ground formula, and the same without cycles. A Prolog program may never end."""
    engine, clock = DefaultEngine(), Clock(limits.SECONDS)
    # ProbLog has a plus/3 of its own, and would refuse a file that defines one.
    for statement in program:
        for head in _heads(statement)[0]:
            engine.get_builtins().pop(head.signature, None)

    def timed(function: Any) -> Any:
        def call(*arguments: Any, **options: Any) -> Any:
            clock.tick()
            return function(*arguments, **options)

        return call

    engine.eval = timed(engine.eval)
    acyclic = LogicDAG()
    acyclic.add_and = timed(acyclic.add_and)
    try:
        with clock.allow():
            formula = engine.ground(engine.prepare(program), goal, LogicFormula(), label="query")
            return formula, break_cycles(formula, acyclic)
    except OutOfBudgetError:
        raise LimitError(
            f"grounding did not end within the limit of {limits.SECONDS} s. If it is only large, "
            "write it as rules, which need no grounding."
        ) from None


def _goal(statements: list[Any], query: str | None) -> Any:
    if query is None:
        own = [s.args[0] for s in statements if type(s) is Term and s.signature == "query/1"]
        if len(own) != 1:
            has = f"{len(own)} queries" if own else "no query"
            raise NesyError(
                f"it has {has}. Give one, as in {_EXAMPLE}: its constants are the inputs, and its "
                "variable is the label."
            )
        return own[0]
    with suppress(Exception):  # ProbLog's parser fails in many ways.
        (clause,) = PrologString(f"goal :- {query.strip().removeprefix('?-').removesuffix('.')}.")
        if not isinstance(clause.body, Var | Constant):
            return clause.body
    raise NesyError(f"cannot read the query {query!r}. Write one as in {_EXAMPLE}.")


def _check_defined(goal: Any, statements: list[Any]) -> None:
    defined = dict.fromkeys(head.signature for s in statements for head in _heads(s)[0])
    if type(goal) is Term and goal.signature not in defined and "_directive/0" not in defined:
        hint = did_you_mean(goal.signature, defined)
        raise NesyError(f"it does not define {goal.signature}, which the query asks for.{hint}")


def _with_named_variables(term: Any, variables: dict[str, Any]) -> Any:
    """Each `_` is a variable of its own, and a part of the label like the others."""
    if isinstance(term, Var):
        name = f"Anonymous{len(variables)}" if term.name == "_" else term.name
        return variables.setdefault(name, Var(name))
    if not term.args:
        return term
    return term.with_args(*(_with_named_variables(part, variables) for part in term.args))


def _heads(statement: Any) -> tuple[list[Any], Any]:
    """A statement's heads, and its body or None."""
    if isinstance(statement, AnnotatedDisjunction):
        return list(statement.heads), statement.body
    if isinstance(statement, Clause):
        return [statement.head], statement.body
    return (statement.to_list() if isinstance(statement, Or) else [statement]), None


def _tagged(index: int, statement: Any) -> Any:
    heads, body = _heads(statement)
    weights = [head.probability for head in heads]
    if all(weight is None for weight in weights):
        return statement
    plain, network = [head.with_probability(None) for head in heads], Term("[]")
    if len(heads) == 1 and weights[0].functor == "nn":
        if (neural := _neural(plain[0], weights[0])) is None:
            # It is an error only if the query reaches it.
            return Clause(plain[0], Term(f"{_VALUELESS}{index}"))
        network, plain = neural
        weights *= len(plain)
    elif len(heads) == 1 and (weight := _number(weights[0])) in (0, 1):
        return Clause(plain[0], (body or Term("true")) if weight else Term("fail"))
    shared = (list2term(plain), list2term(_ground_weights(weights)), network)
    is_bit = len(plain) == 1
    tagged = [
        head.with_probability(Term(_TAG, Constant(index), Constant(value), *shared))
        for value, head in enumerate(plain, 1 if is_bit else 0)
    ]
    if not is_bit:
        return AnnotatedDisjunction(tagged, body or Term("true"), location=statement.location)
    return tagged[0] if body is None else Clause(tagged[0], body, location=statement.location)


def _ground_weights(weights: list[Any]) -> list[Any]:
    """A learnable weight counts at its first value. Nothing would bind the variable of t(_)."""
    learnable = [weight is not None and weight.functor == "t" for weight in weights]
    if not any(learnable):
        return [Term("nn") if w is None or w.functor == "nn" else w for w in weights]
    numbers = [
        _number(w.args[0] if t and w.args else w) for w, t in zip(weights, learnable, strict=True)
    ]
    if None in numbers:
        return [Term(_UNLEARNED)] * len(weights)
    # DeepProbLog scales a learnable disjunction so that one head always holds.
    total = sum(filter(None, numbers)) if weights[1:] and all(learnable) else 1
    return [Constant((number or 0) / (total or 1)) for number in numbers]


def _neural(head: Any, annotation: Any) -> tuple[Any, list[Any]] | None:
    """The network with its inputs and values, and a head for each. None if it lists no values."""
    if annotation.arity == 2:
        return Term("nn", *annotation.args, list2term([0, 1])), [head]
    if annotation.arity == 4:
        name, inputs, output, domain = annotation.args
        if isinstance(output, Var) and len(values := _items(domain) or []) > 1:
            kept = {variable.name: variable for variable in head.variables()}
            heads = [head.apply(kept | {output.name: value}) for value in values]
            return Term("nn", name, inputs, domain), heads
    return None


def _key(atom: Any) -> Hashable:
    if not isinstance(atom.probability, Term) or atom.probability.functor != _TAG:
        raise NesyError(f"{atom.name} gets its probability in another file. Move it into this one.")
    return int(atom.probability.args[0]), str(atom.group)


def _check_learned(atoms: list[Any]) -> None:
    """Beside a network a learnable fact is a chance, and the shortcuts depend on its value."""
    for atom in atoms:
        _, _, heads, weights, _ = atom.probability.args
        if str(weights.args[0]) == _UNLEARNED:
            raise NesyError(
                f"no network reads {heads.args[0]}, so it is a chance, but t(_) gives it no "
                "probability. Write the one that was learned, or a guess, as in t(0.1)."
            )


def _choice(tag: Any) -> Choice:
    statement, network = int(tag.args[0]), tag.args[4]
    heads, weights = _items(tag.args[2]) or [], [*map(_number, _items(tag.args[3]) or [])]
    first = heads[0]
    if network.functor == "nn":
        name, inputs, domain = network.args
        listed = _items(inputs)
        arguments = tuple(map(str, [inputs] if listed is None else listed))
        values = [_text(value) for value in _items(domain) or []]
        return Choice(statement, first.functor, arguments, tuple(values), str(name))
    given = [] if None in weights else [weight or 0.0 for weight in weights]
    if len(heads) == 1:
        arguments, shares = tuple(map(str, first.args)), (1 - given[0], *given) if given else ()
        return Choice(statement, first.functor, arguments, ("0", "1"), None, shares)
    predicate, shared, values = "choice", [], [*map(_text, heads)]
    if len({head.signature for head in heads}) == 1:
        columns = list(zip(*(map(_text, head.args) for head in heads), strict=True))
        predicate, shared = first.functor, [c[0] for c in columns if len(set(c)) == 1]
        varying = [column for column in columns if len(set(column)) > 1]
        values = ["_".join(parts) for parts in zip(*varying, strict=True)]
    # Probabilities that leave something over allow that no head holds.
    if given and sum(given) < 1 - 1e-6:
        values.append("neither" if "none" in values else "none")
        given.append(1 - sum(given))
    return Choice(statement, predicate, tuple(shared), tuple(values), None, tuple(given))


def _answer(term: Any) -> Label:
    parts = tuple(map(_label, term.args))
    return parts[0] if len(parts) == 1 else parts


def _label(term: Any) -> Label:
    if (items := _items(term)) is not None:
        return tuple(map(_label, items))
    if isinstance(term, Constant) and not term.is_string():
        return as_label(term.value)
    return {"false": 0, "true": 1}.get(str(term), _text(term))


def _items(term: Any) -> list[Any] | None:
    """The items of a Prolog list, or None for another term."""
    items = []
    while isinstance(term, Term) and term.functor == "." and term.arity == 2:
        items.append(term.args[0])
        term = term.args[1]
    return items if str(term) == "[]" else None


def _number(weight: Any) -> float | None:
    with suppress(ProbLogError, TypeError, ValueError, ArithmeticError):
        return float(weight)
    return None


def _text(term: Any) -> str:
    return str(term).strip("'\"")


def _subterms(term: Any) -> Iterator[Any]:
    for part in term.args:
        yield part
        yield from _subterms(part)
