"""A training run in the background, which a front end can watch and stop."""

import threading
from typing import Any

from nesy.datasets.synthetic import drawn_tuples
from nesy.errors import NesyError
from nesy.runs import choose_device
from nesy.training import Config, Run, Snapshot
from nesy.training.fit import fit
from nesy.training.trajectory import Recorder
from nesy.widgets import animation

# Runs seed PyTorch's one global generator, so two at once would disturb each other.
_one_at_a_time = threading.Lock()


class _StoppedError(Exception):
    pass


class LiveRun:
    """Starts at once. The front end polls, as Colab drops what other threads send to a widget."""

    def __init__(self, config: Config) -> None:
        self.config, self.device = config, choose_device("auto")
        self.run: Run | None = None
        test = drawn_tuples(config.program, "test", seed=config.seed)
        trajectory = Recorder(config.program, test, 0).trajectory()
        self.panels = animation.panels(config.program, trajectory, test)
        self._frames: list[dict[str, Any]] = []
        self._outcome: str | None = None
        self._stop = threading.Event()
        threading.Thread(target=self._train, daemon=True).start()

    def stop(self) -> None:
        """End at the next snapshot."""
        self._stop.set()

    def news(self, since: int) -> dict[str, Any]:
        """The frames after the first `since`, and the outcome once there is one."""
        outcome = self._outcome
        return {"frames": self._frames[since:], "outcome": outcome, "device": self.device.type}

    def _train(self) -> None:
        try:
            with _one_at_a_time:
                self.run = fit(self.config, self.device, watch=self._watch)
            self._outcome = animation.outcome(self.run)
        except _StoppedError:
            self._outcome = "Stopped."
        except Exception as error:
            # Nobody would see it raised in this thread.
            kind = "" if isinstance(error, NesyError) else f"{type(error).__name__}: "
            self._outcome = f"Training failed: {kind}{error}"

    def _watch(self, snapshot: Snapshot) -> None:
        self._frames.append(animation.frame(self.config.program, snapshot))
        if self._stop.is_set():
            raise _StoppedError
