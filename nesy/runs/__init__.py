"""Records, their store, and sweeps: what any experiment needs."""

from typing import TYPE_CHECKING

from nesy.lazy import exports

if TYPE_CHECKING:
    from nesy.runs.archive import pack as pack
    from nesy.runs.devices import choose_device as choose_device
    from nesy.runs.environment import Environment as Environment
    from nesy.runs.store import Store as Store

__getattr__, __dir__, __all__ = exports(__name__)
