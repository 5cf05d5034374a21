"""Training in the reader's browser."""

from html import escape
from typing import Any, final

from nesy.errors import NesyError
from nesy.widgets import answers
from nesy.widgets.base import Widget
from nesy.widgets.digits import small_digits


@final
class Trainer(Widget):
    """Trains eight seeds of a small network on real digits, in the browser and with no kernel."""

    kind = "trainer"

    def __init__(self, program: str = "a xor b", *, values: int | None = None) -> None:
        if not isinstance(program, str):
            raise NesyError('the trainer takes text: Trainer("a + b", values=3)')
        answer = answers.answer({"state": {"program": program, "values": values}})
        if fault := answer.get("error") or answer["lesson"].get("refusal"):
            raise NesyError(fault)
        words = f"{answer['headline']} With scripts on, a small network trains on it here."
        super().__init__({"answer": answer}, f"<p>{escape(words)}</p>")

    def respond(self, question: dict[str, Any]) -> dict[str, Any]:
        return small_digits(question["digit"]) if "digit" in question else answers.answer(question)


@final
class Starver(Widget):
    """Trains on threes and marked eights in the browser, with few images and with more."""

    kind = "starver"

    def __init__(self) -> None:
        fixed = {"start": 100, "mark": [15, 16, 29, 30]}
        usual = {"size": 800, "share": 0.8, "strength": 0.3, "selection": "random"}
        super().__init__(
            {"digits": [3, 8], "settings": fixed | usual},
            "<p>With scripts on, small networks learn here to tell threes from eights, of which "
            "most have a faint mark. More images make them worse on threes with that mark.</p>",
        )

    def respond(self, question: dict[str, Any]) -> dict[str, Any]:
        return small_digits(question["digit"])
