"""A user's own code or data in a config. A record keeps only its name and a digest."""

import pickle
from collections.abc import Mapping
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Annotated, Any

import cloudpickle
from pydantic import Field, PlainValidator

from nesy.errors import NesyError
from nesy.runs.fingerprints import Fingerprint

UNKNOWN = "unknown"
"""The digest of code that a record only names."""


@dataclass(frozen=True)
class Part:
    """Two parts are equal if they have the same name and do the same."""

    role: str
    """The setting that it was given as, such as `model`."""
    name: str
    digest: str
    thing: Annotated[Any, Field(exclude=True), PlainValidator(lambda _: None)] = field(
        default=None, compare=False, repr=False
    )
    """The class, function or data itself. None in a config that was read from a file."""


def name_of(thing: Any) -> str:
    """As in `Mine`, or `Mine(width=8)` for `functools.partial(Mine, width=8)`."""
    if not isinstance(thing, partial):
        return str(getattr(thing, "__name__", type(thing).__name__))

    def spell(value: Any) -> str:
        plain = value is None or isinstance(value, int | float | str | tuple | list)
        return repr(value) if plain else name_of(value)

    keywords = (f"{name}={spell(value)}" for name, value in sorted(thing.keywords.items()))
    arguments = ", ".join([*map(spell, thing.args), *keywords])
    return f"{name_of(thing.func)}({arguments})" if arguments else name_of(thing.func)


def unwrapped(thing: Any) -> Any:
    """The class or function, without its hyperparameters."""
    return unwrapped(thing.func) if isinstance(thing, partial) else thing


class PickledParts:
    """What each part is, for a sweep's workers.

    The user's code is pickled by value. So a worker needs no copy of its file, and cannot use an
    old one.
    """

    def __init__(self, things: Mapping[Part, Any] | bytes) -> None:
        self._content = things

    @cached_property
    def things(self) -> Mapping[Part, Any]:
        # Unpickled only where it is used, so that a Dask scheduler runs none of it.
        return pickle.loads(self._content) if isinstance(self._content, bytes) else self._content

    def __reduce__(self) -> tuple[Any, ...]:
        return PickledParts, (self.packed,)

    @cached_property
    def packed(self) -> bytes:
        if isinstance(self._content, bytes):
            return self._content
        already = cloudpickle.list_registry_pickle_by_value()
        with ExitStack() as stack:
            for module in Fingerprint(list(self._content.values())).modules:
                if module.__name__ not in already:
                    cloudpickle.register_pickle_by_value(module)
                    stack.callback(cloudpickle.unregister_pickle_by_value, module)
            try:
                return bytes(cloudpickle.dumps(self._content))
            except (TypeError, pickle.PicklingError) as error:
                raise NesyError(
                    f"your code cannot be sent to other processes ({error}). Use jobs=1."
                ) from error
