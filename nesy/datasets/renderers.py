"""Pictures that show several concepts at once, drawn with variation in place, size and light."""

import math
import random
from collections.abc import Callable, Sequence
from functools import partial

from PIL import Image, ImageColor, ImageDraw

from nesy.logic import Concept

Painter = Callable[[Sequence[int], random.Random], Image.Image]
"""Draws one input, given the values of its concepts."""

SHAPES = {"circle": 0, "triangle": 3, "square": 4, "pentagon": 5, "hexagon": 6}
"""By their corners."""

LAMPS = {"red": (255, 45, 35), "amber": (255, 185, 20), "green": (30, 235, 110)}
"""From the top."""

_SUPERSAMPLING = 2


def painter(concepts: Sequence[Concept]) -> Painter | None:
    """What draws an input with these concepts, if they are lamps or objects."""
    if all(concept.name in LAMPS and concept.values == 2 for concept in concepts):
        return partial(_traffic_light, [concept.name for concept in concepts])
    names = [concept.type.values if concept.type else ("",) for concept in concepts]
    shapes = [i for i, values in enumerate(names) if set(values) <= SHAPES.keys()]
    colours = [i for i, values in enumerate(names) if set(values) <= ImageColor.colormap.keys()]
    if 2 * len(shapes) == 2 * len(colours) == len(concepts):
        return partial(_objects, names, list(zip(shapes, colours, strict=True)))
    return None


def _traffic_light(lamps: Sequence[str], values: Sequence[int], rng: random.Random) -> Image.Image:
    """32×32. A lamp that no concept stands for is off."""
    side, light = 32 * _SUPERSAMPLING, rng.uniform(0.5, 1)
    picture = Image.new("RGB", (side, side), _dimmed((150, 195, 240), light))
    pen = ImageDraw.Draw(picture)
    pen.rectangle((0, side * rng.uniform(0.65, 0.9), side, side), _dimmed((120, 120, 110), light))
    unit = side * rng.uniform(0.19, 0.29)
    left, top = rng.uniform(0, side - 1.2 * unit), rng.uniform(0, side - 3.2 * unit)
    pen.rectangle((left + 0.45 * unit, top + unit, left + 0.75 * unit, side), (70, 70, 70))
    pen.rounded_rectangle((left, top, left + 1.2 * unit, top + 3.2 * unit), unit / 4, (25, 25, 25))
    lit = {lamp for lamp, value in zip(lamps, values, strict=True) if value}
    for place, (lamp, colour) in enumerate(LAMPS.items()):
        glow = rng.uniform(0.75, 1) if lamp in lit else rng.uniform(0.15, 0.3)
        centre = (left + 0.6 * unit, top + (place + 0.6) * unit)
        _shape(pen, "circle", centre, 0.42 * unit, _dimmed(colour, glow))
    return picture.reduce(_SUPERSAMPLING)


def _objects(
    names: Sequence[Sequence[str]],
    objects: Sequence[tuple[int, int]],
    values: Sequence[int],
    rng: random.Random,
) -> Image.Image:
    """28×28 for one object. Several lie in reading order, each in its own cell of 24×24."""
    columns = math.ceil(math.sqrt(len(objects)))
    cell, light = (28 if columns == 1 else 24) * _SUPERSAMPLING, rng.uniform(0.7, 1)
    picture = Image.new("RGB", (columns * cell,) * 2, _dimmed((235, 235, 235), light))
    pen = ImageDraw.Draw(picture)
    for place, concepts in enumerate(objects):
        shape, colour = (names[i][values[i]] for i in concepts)
        radius = cell * rng.uniform(0.28, 0.42)
        x, y = (
            cell * at + rng.uniform(radius, cell - radius) for at in divmod(place, columns)[::-1]
        )
        ink = _dimmed(ImageColor.getrgb(colour), light * rng.uniform(0.85, 1))
        _shape(pen, shape, (x, y), radius, ink)
    return picture.reduce(_SUPERSAMPLING)


def _shape(
    pen: ImageDraw.ImageDraw,
    shape: str,
    centre: tuple[float, float],
    radius: float,
    colour: tuple[int, ...],
) -> None:
    x, y = centre
    if SHAPES[shape]:
        pen.regular_polygon((x, y, radius), SHAPES[shape], fill=colour)
    else:
        pen.ellipse((x - radius, y - radius, x + radius, y + radius), colour)


def _dimmed(colour: Sequence[int], share: float) -> tuple[int, ...]:
    return tuple(round(share * channel) for channel in colour)
