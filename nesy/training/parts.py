"""A user's own code or data in a config. A record keeps only its name and a digest."""

from dataclasses import dataclass, field
from functools import partial
from typing import Annotated, Any

from pydantic import Field, PlainValidator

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


def digest_of(thing: Any) -> str:
    """What tells two versions of a user's code apart."""
    from nesy.runs.fingerprints import Fingerprint

    return Fingerprint(thing).digest
