"""From a config as it was given to the config of a run: read the data, and name the user's code."""

from dataclasses import replace
from typing import Any

from nesy.errors import NesyError
from nesy.settings import CODE
from nesy.training.catalogue import NAMED, is_our_name, name_for
from nesy.training.config import Config, as_recorded
from nesy.training.encoders import is_per_input, load_encoder
from nesy.training.parts import Part, digest_of


def resolve(config: Config) -> Config:
    """`config`, with a name in each setting, and the user's own code and data as its `parts`.

    A part that it has already stays as it is, so a resolved or a stored config opens no file.
    """
    if config.data is not None:
        from nesy.training.sources import with_data

        config = with_data(config)
    parts = {role: config.part(role) for role in NAMED}
    for role in CODE:
        parts[role] = parts[role] or _code_part(role, getattr(config, role))
    own = tuple(filter(None, parts.values()))
    if own or config.parts:
        names: dict[str, Any] = {part.role: part.name for part in own}
        config = replace(config, parts=own, **names)
    return as_recorded(config)


def _code_part(role: str, given: Any) -> Part | None:
    """None for one of ours."""
    name = given.name if is_per_input(given) else name_for(role, given)
    if name is None or is_our_name(role, name):
        return None
    if role == "encoder":
        from nesy.training.input_encoders import by_input

        if by_input(given) is not None:
            raise NesyError(
                "encoders are set one by one for a table with columns of texts or paths"
            )
        given = load_encoder(given)
    elif isinstance(given, str):
        given = NAMED[role][given]
    return Part(role, name, digest_of(given), given)
