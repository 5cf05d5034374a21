"""Everything that decides the outcome of a run: its settings, and the code that they name."""

from __future__ import annotations

import copy
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Annotated, Any

from pydantic import PlainSerializer, PlainValidator, WrapValidator

from nesy.datasets import Occlusion
from nesy.datasets.images import SIDE
from nesy.datasets.synthetic import check_drawable
from nesy.errors import LimitError, NesyError
from nesy.logic import Program, limits
from nesy.models import Backbone, ConceptModel, LabelLayer, TextEncoder
from nesy.runs.fingerprints import Fingerprint
from nesy.settings import OF_METHODS, SETTINGS, Settings, declared
from nesy.training.catalogue import NAMED, PRESETS, is_our_name, with_names
from nesy.training.concept_labels.clusters import can_cluster
from nesy.training.input_encoders import InputEncoders
from nesy.training.methods import Method
from nesy.training.optimisers import RATES, fixed_rates
from nesy.training.parts import UNKNOWN, Part, unwrapped


@dataclass(frozen=True, eq=False)
class Config(Settings):
    """The defaults are the paper's recipe. `nesy.config` fits them to the data and the model.

    `model`, `loss`, `encoder`, `method` and `optimiser` take a name, or a class or function of your
    own, with any hyperparameters in a `functools.partial`. `data` takes what `nesy.train` does, and
    a folder of images. Each of these settings then holds a name, and `parts` holds the thing.

    Where the data has one input for all the concepts, `program` comes to say so, and `family` too.
    """

    program: Annotated[Program, PlainValidator(Program.from_dict), PlainSerializer(Program.to_dict)]
    parts: tuple[Part, ...] = ()

    def __post_init__(self) -> None:
        super().__post_init__()
        vars(self).update(with_names(self, self.parts))
        if part := self.part("optimiser"):
            changed = {n: getattr(self, n) for n in RATES if getattr(self, n) != getattr(Config, n)}
            vars(self).update(fixed_rates(part.thing, changed))
        if self.has("method"):
            self.procedure  # noqa: B018 (a method refuses settings as it is made)
        _check(self)

    @property
    def in_effect(self) -> dict[str, Any]:
        """Each setting, in the one spelling by which a run is named and found again.

        A setting that its method does not read has its default.
        """
        settings = {name: getattr(self, name) for name in SETTINGS}
        uses = declared(self.has("method") and self.code("method"), "uses", OF_METHODS)
        settings |= {name: getattr(Settings, name) for name in OF_METHODS if name not in uses}
        return settings | {"method": None} if self.model in PRESETS else settings

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Config) and self._identity == other._identity

    def __hash__(self) -> int:
        return hash(self._identity)

    @property
    def _identity(self) -> tuple[Any, ...]:
        return self.program, self.parts, *self.in_effect.values()

    @property
    def title(self) -> str:
        """The model's name, with its method's if it has one."""
        return f"{self.model} {self.method}" if self.in_effect["method"] else str(self.model)

    @property
    def version(self) -> str | None:
        """A short digest of the user's own code and data. None where there is none."""
        return Fingerprint([p.digest for p in self.parts]).digest[:8] if self.parts else None

    @property
    def unseeded(self) -> Config:
        """What the seeds of one recipe share. Each may have its own split and encoder weights."""
        parts = (replace(p, digest="") if p.role in ("data", "encoder") else p for p in self.parts)
        return self._with(parts=tuple(parts), seed=0)

    @property
    def network(self) -> type[ConceptModel]:
        """The class of each network that is trained."""
        network: type[ConceptModel] = unwrapped(self.code("model"))
        return network

    @property
    def procedure(self) -> Method:
        """The method, ready to train with these settings."""
        method: Method = self.code("method")(self)
        return method

    @property
    def networks(self) -> int:
        """How many are trained."""
        return self.procedure.networks

    @property
    def matching_family(self) -> str:
        """The family of remappings that those networks can learn."""
        # No family is narrower than `any`, and holds a network for each of several scenes.
        own = "any" if self.family == "separate" and self.program.has_scenes else self.family
        return (self.network if self.has("model") else ConceptModel).remappings or own

    @property
    def backbone(self) -> Backbone | None:
        """The encoder, if it is one of timm's."""
        encoder = self.code("encoder")
        return encoder if isinstance(encoder, Backbone) else None

    @property
    def frozen(self) -> Backbone | None:
        """The backbone, if it only runs once over the images and is not trained."""
        return None if self.finetune else self.backbone

    @property
    def input_encoders(self) -> InputEncoders | None:
        """An encoder for each input, where they are texts, of several kinds or set one by one."""
        encoder = self.code("encoder")
        return encoder if isinstance(encoder, InputEncoders) else None

    @property
    def has_pretrained(self) -> bool:
        """Whether some encoder is timm's, or a text model."""
        return any(isinstance(encoder, Backbone | TextEncoder) for encoder in self._encoders)

    @property
    def _encoders(self) -> list[Any]:
        return self.input_encoders.modules if self.input_encoders else [self.code("encoder")]

    @property
    def side(self) -> int:
        """What image files are resized to."""
        own = [e.design.input_size[1] for e in self._encoders if isinstance(e, Backbone)]
        return self.image_size or max(own, default=SIDE)

    @property
    def hiding(self) -> Occlusion | None:
        """How the digits are hidden and correlated, if they are."""
        if not (self.occlusion or self.correlation):
            return None
        return Occlusion(self.program, self.occlusion, self.correlation)

    def part(self, role: str) -> Part | None:
        """What the user gave as this setting, if it was not one of ours."""
        return next((part for part in self.parts if part.role == role), None)

    def has(self, role: str) -> bool:
        """False for a user's code or data, in a config that was read from a file."""
        return (part := self.part(role)) is None or part.thing is not None

    def code(self, role: str) -> Any:
        """The class, function or data that a setting names."""
        if not self.has(role):
            raise NesyError(
                f"this config was read from a file, which names its {role} ({getattr(self, role)}) "
                f"but does not hold it. Give it again: dataclasses.replace(config, {role}=...)."
            )
        if part := self.part(role):
            return part.thing
        if role not in ("model", "method"):
            return NAMED[role][getattr(self, role)]
        model, method = PRESETS.get(self.model, (self.model, self.method or "single"))
        return NAMED[role][model if role == "model" else method]

    def holding(self, things: Mapping[Part, Any]) -> Config:
        """The same config, whose parts hold these things, and no others."""
        return self._with(parts=tuple(replace(part, thing=things.get(part)) for part in self.parts))

    def _with(self, **fields: Any) -> Config:
        """`replace`, for fields that need no checking, and so no reading of files."""
        vars(config := copy.copy(self)).update(fields)
        return config


Config.__doc__ = f"{Config.__doc__}\n" + "".join(
    f"    :param {name}: {setting.help}\n" for name, setting in SETTINGS.items()
)


def _check(config: Config) -> None:
    """Refuse parts that do not go together."""
    program, loss = config.program, config.has("loss") and config.code("loss")
    if program.has_rule and not program.relation and len(program.outcomes.seen_labels) < 2:
        seen = program.seen_labels
        where = "world" if len(program.labels) < 2 else "world of the support"
        raise NesyError(
            f"the program is constant: it gives the label {seen[0]!r} in every {where}, "
            "so the labels teach nothing"
        )
    if config.data is None and config.hiding is None:
        check_drawable(program)
    if config.finetune and config.has("encoder") and not config.has_pretrained:
        raise NesyError(
            "finetune is for a timm encoder or a text model, and "
            f"{config.encoder} is always trained"
        )
    if config.clusters and not can_cluster(config):
        raise NesyError(
            f"clusters need 2 to {limits.CLUSTERED_INPUTS} inputs that carry one concept each, "
            "and a β that is given. Otherwise use prototypes."
        )
    if config.learned:
        LabelLayer.check(program)
        if declared(loss, "spreads_belief"):
            raise NesyError(
                f"with the {config.loss} loss, a learned label layer would give every world the "
                "same label. Use the semantic loss."
            )
    if config.has("method") and declared(loss, "spreads_belief") and config.procedure.must_commit:
        raise NesyError(f"a {config.title} needs a network that commits: use the semantic loss")
    if config.has("model"):
        config.network.check(program)
        if declared(loss, "sums_worlds") and not config.network.sums_worlds(program):
            raise LimitError(
                f"with the {config.loss} loss the {config.model} model lists every partial world, "
                "and this program is past the limit. Use the loss uniform-kl, which it can sample, "
                "or the independent model."
            )


def _from_file(stored: Any, validate: Callable[[Any], Config]) -> Config:
    """A name that is not ours stays a name. Nothing that a file names is imported or opened."""
    if isinstance(stored, Config):
        return stored
    if isinstance(stored, dict) and isinstance(parts := stored.get("parts", []), list):
        # Config takes the first part of each role, so these only fill gaps.
        unknown = [
            {"role": role, "name": name, "digest": UNKNOWN}
            for role in NAMED
            if isinstance(name := stored.get(role), str) and not is_our_name(role, name)
        ]
        stored = {**stored, "parts": [*parts, *unknown]}
    return validate(stored)


StoredConfig = Annotated[Config, WrapValidator(_from_file)]
