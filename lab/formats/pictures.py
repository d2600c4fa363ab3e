"""PNG files with a label inside, and GIF, WebP and MP4 films."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, cast

import numpy as np

from lab.core.arrays import Image
from lab.core.errors import LabError
from lab.formats.files import replacing

if TYPE_CHECKING:
    import av
    import PIL.Image

MAX_SIDE, MAX_FILM_SIDE, LEAST_SIDE = 16_384, 4096, 16
# A GIF counts time in hundredths of a second, and viewers slow down frames shorter than two.
FILM_RATES = {".mp4": 120, ".gif": 50, ".webp": 50}
_CODECS: dict[str, tuple[str, dict[str, str]]] = {
    "gif": ("gif", {}),
    "webp": ("libwebp", {"quality": "72", "compression_level": "2"}),
    "mp4": ("libx264", {"crf": "18", "preset": "veryfast", "colorspace": "smpte170m"}),
}
_LABEL = "nature-lab"


def to_pillow(image: Image) -> "PIL.Image.Image":
    import PIL.Image

    return PIL.Image.frombytes("RGB", image.shape[::-1], image.data, "raw", "BGRX")


def write_png(path: Path, image: Image, label: str) -> None:
    from PIL.PngImagePlugin import PngInfo

    notes = PngInfo()
    notes.add_itxt(_LABEL, label)
    with replacing(path) as file:
        to_pillow(image).save(file, "PNG", pnginfo=notes, compress_level=3)


def read_png_label(path: Path) -> str | None:
    """No pixels are decoded."""
    from PIL.PngImagePlugin import PngImageFile

    try:
        with PngImageFile(path) as picture:
            label = picture.info.get(_LABEL)
    except (OSError, SyntaxError, ValueError) as error:
        raise LabError(f"Cannot read {path}: {getattr(error, 'strerror', None) or 'it is not a whole PNG'}.") from None
    return label if isinstance(label, str) else None


def check_film(path: Path, size: tuple[int, int], rate: int) -> None:
    kind, (width, height) = path.suffix.lower(), size
    if kind not in FILM_RATES:
        raise LabError(f"A recording is an .mp4, a .webp or a .gif file, not {path.name}.")
    if not 1 <= rate <= FILM_RATES[kind]:
        raise LabError(f"A {kind} file takes 1 to {FILM_RATES[kind]} frames a second, not {rate}.")
    if max(width, height) > MAX_FILM_SIDE:
        raise LabError(f"A recording can have up to {MAX_FILM_SIDE:,} pixels a side.")
    if kind == ".mp4" and (width % 2 or height % 2):
        raise LabError(f"An .mp4 file needs an even width and height, not {width} x {height}.")


@contextmanager
def _film_file(path: Path, kind: str) -> Iterator["av.container.OutputContainer"]:
    import av

    with replacing(path) as file:
        film = av.open(file, "w", format=kind, container_options={"loop": "0"} if kind == "webp" else {})
        try:
            yield film
            film.close()
        except av.FFmpegError as error:
            raise LabError(f"Cannot write {path}: {error.strerror}.") from None
        finally:
            # After a full disk closing fails too, and must not hide the cause.
            with suppress(av.FFmpegError, OSError):
                film.close()


@contextmanager
def filming(
    path: Path, width: int, height: int, rate: int, most_kilobits: int = 0
) -> Iterator[Callable[[Image], None]]:
    """Gives a function that adds one frame. Frames go straight to the disk, so memory does not grow with length.

    An MP4 can be held to so many kilobits a second.
    """
    import av
    from PIL.Image import Dither, Quantize

    check_film(path, (width, height), rate)
    kind = path.suffix.lower().removeprefix(".")
    is_gif = kind == "gif"
    codec, options = _CODECS[kind]
    if most_kilobits and kind == "mp4":
        options = options | {"crf": "25", "maxrate": f"{most_kilobits}k", "bufsize": f"{most_kilobits}k"}
    with _film_file(path, kind) as film:
        stream = cast("av.VideoStream", film.add_stream(codec, rate=rate, options=options))
        stream.codec_context.width = width
        stream.codec_context.height = height
        stream.codec_context.pix_fmt = "pal8" if is_gif else "yuv420p"
        count = 0

        def add(image: Image) -> None:
            nonlocal count
            if is_gif:
                indexed = to_pillow(image).quantize(255, Quantize.FASTOCTREE, dither=Dither.NONE)
                colours = np.full((256, 4), 255, np.uint8)
                colours[:, 1:] = np.resize(np.array(indexed.getpalette(), np.uint8), (256, 3))
                frame = av.VideoFrame.from_ndarray((np.asarray(indexed), colours), format="pal8")  # type: ignore[arg-type, unused-ignore]
            else:
                frame = av.VideoFrame.from_ndarray(image.view(np.uint8).reshape(height, width, 4), format="bgra")
            frame.pts = count
            count = count + 1
            film.mux(stream.encode(frame))

        yield add
        film.mux(stream.encode())
