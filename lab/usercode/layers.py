"""What a model's `picture` returns. Each is checked and coloured as it is made, so an error shows the user's line."""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from lab.core.arrays import Floats, Floats2
from lab.core.errors import LabError, unknown

MAX_SIDE, MAX_MARKS = 8192, 2_000_000
Colours = str | Sequence[str] | Mapping[str, str] | None
Limits = tuple[float, float] | None
# The left, right, bottom and top of what is shown.
Region = tuple[float, float, float, float]
Pixels = NDArray[np.uint32]

_OPAQUE = np.uint32(0xFF000000)
_KINDS = ("#10151d", "#56b4e9", "#f0a830", "#2fc79b", "#e58cbe", "#9a8cff", "#e6df8a", "#ff7a59")
_USUAL_MAP, _USUAL_COLOUR = "viridis", "#3d9fd8"


@lru_cache(maxsize=1024)
def _pixel(name: str) -> int:
    from PIL import ImageColor

    try:
        red, green, blue, *_ = ImageColor.getrgb(name)
    except ValueError:
        raise unknown("colour", name, ImageColor.colormap, otherwise="Try a name such as teal, or #20b2aa.") from None
    return 0xFF000000 | red << 16 | green << 8 | blue


def _pixels(names: Sequence[str]) -> Pixels:
    if not (len(names) and all(isinstance(name, str) for name in names)):
        raise LabError('Colours are names such as "teal", or codes such as "#20b2aa".')
    return np.array(list(map(_pixel, names)), np.uint32)


def _from_channels(channels: NDArray[Any]) -> Pixels:
    scaled = np.nan_to_num(channels) * 255 if channels.dtype.kind in "fb" else channels
    red, green, blue = np.moveaxis(scaled[..., :3].clip(0, 255).astype(np.uint32), -1, 0)
    pixels: Pixels = _OPAQUE | red << 16 | green << 8 | blue
    return pixels


@lru_cache(maxsize=64)
def _ramp(colours: str | tuple[str, ...]) -> Pixels:
    """256 shades of one of Matplotlib's colour maps, or from the first of some colours to the last."""
    places = np.linspace(0, 1, 256)
    if isinstance(colours, str):
        from matplotlib import colormaps

        if colours not in colormaps:
            raise unknown("colour map", colours, colormaps, otherwise="Try viridis or magma, or a list of colours.")
        return _from_channels(colormaps[colours](places))
    stops = np.linspace(0, 1, len(colours))
    channels = [np.interp(places, stops, _pixels(colours) >> shift & 255) for shift in (16, 8, 0)]
    return _from_channels(np.column_stack(channels).round().astype(int))


def _coloured(values: NDArray[Any], colours: Colours, limits: Limits, usual: Sequence[str] = _KINDS) -> Pixels:
    """Whole numbers count along a list of colours. Others run through the list, or through a colour map."""
    names = tuple(colours.values()) if isinstance(colours, Mapping) else colours
    are_kinds = values.dtype.kind in "biu" and limits is None and not isinstance(names, str)
    if not values.size:
        return np.zeros(values.shape, np.uint32)
    if are_kinds:
        least, most = int(values.min()), int(values.max())
        if names is not None and not 0 <= least <= most < len(names):
            raise LabError(
                f"There is a value {least if least < 0 else most}, but the colours are for 0 to {len(names) - 1}. "
                "Add a colour, or give limits=(low, high) to run through them smoothly."
            )
        if names is not None or 0 <= least <= most < len(usual):
            return _pixels(names or usual).take(values.view(np.uint8) if values.dtype == bool else values)
    is_number = np.isfinite(values)
    numbers = values if is_number.all() else values[is_number]
    if limits is None:
        limits = (float(numbers.min()), float(numbers.max())) if numbers.size else (0.0, 1.0)
        limits = (0.0, 1.0) if limits[0] >= 0 and limits[1] <= 1 else limits
    low, high = limits
    shades = np.nan_to_num((values - float(low)) * (255.99 / (high - low or 1))).clip(0, 255).astype(np.uint8)
    ramp = _ramp(names if isinstance(names, str) else tuple(names) if names is not None else _USUAL_MAP)
    pixels: Pixels = ramp.take(shades) * is_number
    return pixels


def _numbers(given: ArrayLike, what: str) -> NDArray[Any]:
    array = np.asarray(given)
    if array.dtype.kind not in "biuf":
        raise LabError(f"{what} must be an array of real numbers, not of {array.dtype}.")
    return array


class Layer:
    """`key` has the colours that were given names."""

    def __init__(self, colours: Colours) -> None:
        named = colours if isinstance(colours, Mapping) else {}
        self.key = dict(zip(map(str, named), _pixels(list(named.values())).tolist(), strict=True)) if named else {}


class Grid(Layer):
    """Cells as squares. `cells[y, x]` is in row y from the top, and column x from the left.

    Whole numbers count along `colours`, a list such as ["black", "green"], or a dict that names each for the key.
    Other numbers run through that list, or a colour map such as "magma", between two `limits`. NaN is not drawn.
    An array with a third side of 3 holds red, green and blue.
    """

    def __init__(self, cells: ArrayLike, colours: Colours = None, *, limits: Limits = None) -> None:
        super().__init__(colours)
        array = _numbers(cells, "A Grid's cells")
        array = array[None] if array.ndim == 1 else array
        is_rgb = array.ndim == 3 and array.shape[2] in (3, 4)
        if not (array.ndim == 2 or is_rgb) or not all(0 < side <= MAX_SIDE for side in array.shape):
            raise LabError(f"A Grid has rows and columns, 1 to {MAX_SIDE:,} of each, not the shape {array.shape}.")
        self.pixels = np.ascontiguousarray(_from_channels(array) if is_rgb else _coloured(array, colours, limits))


class Marks(Layer):
    """Strokes from `starts` to `ends`, of which a point is one with no length."""

    def __init__(
        self,
        paths: NDArray[Any],
        colour: str | None,
        values: ArrayLike | None,
        colours: Colours,
        limits: Limits,
        widths: ArrayLike,
        opacity: float,
        region: Region | None,
    ) -> None:
        super().__init__(colours)
        count, corners = paths.shape[:2]
        if count * corners > MAX_MARKS:
            raise LabError(f"A picture can have up to {MAX_MARKS:,} points in a layer, not {count * corners:,}.")
        if values is not None:
            # The first of the usual colours is for empty ground, and would hide a point.
            pixels = _coloured(self._one_each(values, count, "values"), colours, limits, _KINDS[1:])
        elif colours is None or isinstance(colours, str) or len(colours) == count:
            names = colours or (_USUAL_COLOUR if colour is None else colour)
            pixels = _pixels([names] if isinstance(names, str) else list(names))
        else:
            raise LabError("Give values=, with a number for each, to say which of the colours it has.")
        if not (isinstance(opacity, Real) and 0 <= opacity <= 1):
            raise LabError(f"The opacity must be from 0 to 1, not {opacity!r}.")
        if region is not None and not (np.shape(region) == (4,) and (np.diff(np.reshape(region, (2, 2))) > 0).all()):
            raise LabError(f"A region is (left, right, bottom, top), each pair from low to high, not {region!r}.")
        strokes = max(corners - 1, 1)
        # Over a grid, whole numbers name cells, and so their middles.
        self.are_cells: bool = paths.dtype.kind != "f"
        self.starts: Floats2 = paths[:, :strokes].reshape(-1, 2).astype(float)
        self.ends: Floats2 = paths[:, 1:].reshape(-1, 2).astype(float) if corners > 1 else self.starts
        self.pixels: Pixels = np.broadcast_to(pixels, count).repeat(strokes)
        self.widths: Floats = self._one_each(widths, count, "sizes").astype(float).repeat(strokes)
        self.opacity: float = float(opacity)
        self.region: Floats | None = None if region is None else np.array(region, float)

    @staticmethod
    def _one_each(given: ArrayLike, count: int, what: str) -> NDArray[Any]:
        array = _numbers(given, f"The {what}")
        if array.shape not in ((), (count,)):
            raise LabError(f"There are {count:,} to draw, but the {what} have the shape {array.shape}.")
        return np.broadcast_to(array, count)


def _places(first: ArrayLike, y: ArrayLike | None, what: str) -> NDArray[Any]:
    places = _numbers(first, what)
    if y is not None:
        if places.shape != (second := _numbers(y, what)).shape:
            raise LabError(f"{what} were given two arrays of different shapes, {places.shape} and {second.shape}.")
        return np.stack([places, second], axis=-1)
    if places.size and places.shape[-1:] != (2,):
        raise LabError(f"{what} need a row of x and y for each point, such as the shape (100, 2), not {places.shape}.")
    return places if places.size else np.empty((0, 2))


class Points(Marks):
    """Dots, from a row of x and y for each, or from two arrays. y points up, but over a Grid it counts rows.

    They have one `colour`, or `values` choose among `colours` as in a Grid. `size` is in pixels, for all or for each.
    `region` is the (left, right, bottom, top) to show. Without it, the view follows the points.
    """

    def __init__(
        self,
        points: ArrayLike,
        y: ArrayLike | None = None,
        *,
        colour: str | None = None,
        values: ArrayLike | None = None,
        colours: Colours = None,
        limits: Limits = None,
        size: ArrayLike | None = None,
        opacity: float = 1.0,
        region: Region | None = None,
    ) -> None:
        places = _places(points, y, "Points").reshape(-1, 1, 2)
        size = np.clip(200 / (len(places) + 1) ** 0.5, 2, 10) if size is None else size
        super().__init__(places, colour, values, colours, limits, size, opacity, region)


class Lines(Marks):
    """One path, from a row of x and y for each corner, or many, from an array of the shape (paths, corners, 2).

    Two arrays are x and y or, if they have rows of two, the starts and the ends. `width` is in pixels.
    The other arguments are those of `Points`, with one value for each path.
    """

    def __init__(
        self,
        points: ArrayLike,
        y: ArrayLike | None = None,
        *,
        colour: str | None = None,
        values: ArrayLike | None = None,
        colours: Colours = None,
        limits: Limits = None,
        width: ArrayLike = 1.5,
        opacity: float = 1.0,
        region: Region | None = None,
    ) -> None:
        places = _places(points, y, "Lines")
        if y is not None and places.shape[1:] == (2, 2):
            places = places.transpose(0, 2, 1)
        paths = places.reshape(-1, *np.atleast_2d(places).shape[-2:]) if places.size else np.empty((0, 2, 2))
        super().__init__(paths, colour, values, colours, limits, width, opacity, region)
