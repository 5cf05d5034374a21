"""Sending a user's code and data to a sweep's workers."""

import pickle
from collections.abc import Mapping
from contextlib import ExitStack
from functools import cached_property
from typing import Any

import cloudpickle

from nesy.errors import NesyError
from nesy.runs.fingerprints import Fingerprint
from nesy.training.parts import Part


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
