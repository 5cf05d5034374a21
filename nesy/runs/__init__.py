"""Records, their store, and sweeps: what any experiment needs."""

from typing import TYPE_CHECKING

from nesy.lazy import on_demand
from nesy.runs.devices import choose_device
from nesy.runs.environment import Environment

if TYPE_CHECKING:
    from nesy.runs.archive import pack
    from nesy.runs.store import Store


__all__ = ["Environment", "Store", "choose_device", "pack"]

__getattr__, __dir__ = on_demand(__name__, {"archive": ["pack"], "store": ["Store"]})
