"""Photographs, and folders of them."""

import os
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import PIL.Image
from numpy.typing import NDArray
from PIL.ImageOps import exif_transpose, fit

from lab.core.arrays import Bytes3, Bytes4, Image
from lab.core.errors import LabError
from lab.core.threads import CORES
from lab.formats.files import replacing
from lab.formats.held import numbers_in

SUFFIXES = (".jpg", ".jpeg", ".png", ".webp", ".avif", ".bmp", ".gif", ".tif", ".tiff")
MAX_PIXELS, MAX_TILES, MAX_ENTRIES, TILE = 260_000_000, 4000, 100_000, 64
# Not every format that Pillow knows: it hands PostScript to another program to run.
_FORMATS = ("JPEG", "PNG", "WEBP", "AVIF", "BMP", "GIF", "TIFF")
_PHONE = (".heic", ".heif")
_WHITES = (1, *(2**bits - 1 for bits in (8, 10, 12, 14, 16)))
_PHOTOMETRIC, _WHITE_IS_ZERO = 262, 0
_ROWS_AT_ONCE = 256
# Pillow's own limit is under the 200 million pixels of some phones. It warns above this, and refuses twice as many.
PIL.Image.MAX_IMAGE_PIXELS = MAX_PIXELS


class Photo(NamedTuple):
    """`size` is the width and height that it had, upright."""

    pixels: Bytes3
    size: tuple[int, int]


def _black_and_white(levels: NDArray[Any]) -> tuple[float, float]:
    """A file seldom says what its white is: cameras put 10, 12 or 14 bits in 16, and floats may be in any unit."""
    known = levels[np.isfinite(levels)] if levels.dtype.kind == "f" else levels
    darkest, lightest = (float(known.min()), float(known.max())) if known.size else (0.0, 1.0)
    whites = [white for white in _WHITES if white / 4 < lightest <= white]
    if darkest >= 0 and whites:
        return 0.0, whites[0]
    return (darkest, lightest) if lightest > darkest else (0.0, abs(lightest) or 1.0)


def _eight_bits(levels: NDArray[Any], *, is_negative: bool) -> PIL.Image.Image:
    """Of grey in more bits, which a plain conversion would turn white or black. A gap is black."""
    black, white = _black_and_white(levels)
    grey = np.empty(levels.shape, np.uint8)
    for top in range(0, len(levels), _ROWS_AT_ONCE):
        shares = (levels[top : top + _ROWS_AT_ONCE].astype(float) - black) / (white - black)
        grey[top : top + _ROWS_AT_ONCE] = np.rint(255 * np.nan_to_num(1 - shares if is_negative else shares).clip(0, 1))
    return PIL.Image.fromarray(grey)


def _shrunk(photo: PIL.Image.Image, side: int) -> PIL.Image.Image:
    """Upright, on white where it was transparent, and cheaply brought near `side` pixels on its shorter side."""
    photo.draft("RGB", (side, side))
    is_negative = getattr(photo, "tag_v2", {}).get(_PHOTOMETRIC) == _WHITE_IS_ZERO
    exif_transpose(photo, in_place=True)
    if photo.mode[0] in "IF":
        photo = _eight_bits(np.asarray(photo), is_negative=is_negative)
    mode = "RGBA" if photo.has_transparency_data else "RGB"
    photo = (photo if photo.mode == mode else photo.convert(mode)).reduce(max(1, min(photo.size) // side))
    upright = PIL.Image.new("RGB", photo.size, "white")
    upright.paste(photo, mask=photo if mode == "RGBA" else None)
    return upright


def _open(path: Path, side: int) -> tuple[PIL.Image.Image, int]:
    """Also gives its longer side as stored."""
    if path.suffix.lower() in _PHONE:
        raise LabError(f"{path.name} is in the HEIC format, which cannot be read. Export it as a JPEG.")
    too_large = LabError(f"{path.name} is too large: a picture can have {MAX_PIXELS // 10**6} million pixels.")
    PIL.Image.init()
    try:
        with PIL.Image.open(path, formats=[name for name in _FORMATS if name in PIL.Image.OPEN]) as photo:
            if photo.width * photo.height <= MAX_PIXELS:
                longest = max(photo.size)
                return _shrunk(photo, side), longest
    except PIL.Image.DecompressionBombError:
        raise too_large from None
    except (OSError, SyntaxError, ValueError) as error:
        cause = getattr(error, "strerror", None) or "it is not a whole JPEG, PNG, WebP, AVIF, BMP, GIF or TIFF picture"
        raise LabError(f"Cannot read {path}: {cause}.") from None
    raise too_large


def scaled(size: tuple[int, int], longest: int) -> tuple[int, int]:
    width, height = (max(1, round(side * longest / max(size))) for side in size)
    return width, height


def read_photo(path: Path, longest: int) -> Photo:
    """With at most `longest` pixels a side."""
    return _kept(*_open(path, longest * 3 // 4), longest)


def held_photo(data: object, longest: int) -> Photo:
    """Of a Pillow image, or of an array of grey levels or of red, green and blue. Colours as floats run to 1."""
    if isinstance(data, PIL.Image.Image) and min(data.size):
        photo = data.copy()
    else:
        pixels = numbers_in(data, "a Pillow image or an array of pixels")
        if pixels.ndim == 2:
            photo = PIL.Image.fromarray(pixels if pixels.dtype == np.uint8 else pixels.astype(np.float32))
        elif pixels.ndim == 3 and pixels.shape[2] in (3, 4):
            white = 1 if pixels.dtype.kind in "fb" and not (pixels > 1).any() else 255
            photo = PIL.Image.fromarray(np.rint(np.nan_to_num(pixels * (255 / white)).clip(0, 255)).astype(np.uint8))
        else:
            raise LabError(f"A picture has the shape (rows, columns) or (rows, columns, 3), not {pixels.shape}.")
    return _kept(_shrunk(photo, longest * 3 // 4), max(photo.size), longest)


def _kept(photo: PIL.Image.Image, stored: int, longest: int) -> Photo:
    kept = photo.resize(scaled(photo.size, min(longest, max(photo.size))), PIL.Image.Resampling.LANCZOS)
    return Photo(np.array(kept), scaled(photo.size, stored))


def _tile(path: Path) -> Bytes3 | None:
    with suppress(LabError):
        return np.array(fit(_open(path, 2 * TILE)[0], (TILE, TILE))) if path.is_file() else None
    return None


def read_tiles(folder: Path) -> tuple[Bytes4, str]:
    """The middle square of each picture in a folder and below it, and a sentence on the files left out, if any."""
    if not folder.is_dir():
        raise LabError(f"{folder} is not a folder.")
    files, entries = list[Path](), 0
    for parent, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if not name.startswith(".")]
        files += [Path(parent, name) for name in names if not name.startswith(".")]
        if (entries := entries + 1 + len(names)) > MAX_ENTRIES:
            raise LabError(f"{folder.name} holds over {MAX_ENTRIES:,} files. Choose a folder of just the tiles.")
    pictures = sorted(file for file in files if file.suffix.lower() in SUFFIXES)
    if len(pictures) > MAX_TILES:
        raise LabError(f"{folder.name} holds {len(pictures):,} pictures. A mosaic takes up to {MAX_TILES:,} tiles.")
    with ThreadPoolExecutor(min(CORES, 4)) as pool:
        read = {path: tile for path, tile in zip(pictures, pool.map(_tile, pictures), strict=True) if tile is not None}
    strays = sorted(set(files) - read.keys())
    advice = " Export HEIC photos as JPEG." if any(file.suffix.lower() in _PHONE for file in strays) else ""
    if len(read) < 2:
        raise LabError(f"A mosaic needs at least 2 tiles, and {folder.name} has {len(read)} that can be read.{advice}")
    left_out = f"Left out what is no readable picture: {len(strays):,} of {len(files):,} files, such as "
    return np.stack(list(read.values())), f"{left_out}{strays[0].name}.{advice}" if strays else ""


def as_words(pixels: Bytes3 | Bytes4) -> Image:
    """RGB bytes as one 0xFFRRGGBB word a pixel."""
    words = np.full((*pixels.shape[:-1], 4), 255, np.uint8)
    words[..., :3] = pixels[..., ::-1]
    return words.view(np.uint32)[..., 0]


def write_photo(path: Path, image: Image) -> None:
    picture = PIL.Image.frombytes("RGB", image.shape[::-1], image.data, "raw", "BGRX")
    with replacing(path) as file:
        picture.save(file, "PNG" if path.suffix.lower() == ".png" else "JPEG", compress_level=2, quality=92)
