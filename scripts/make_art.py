"""Makes the mosaic's built-in pictures and tiles. Give it the `data` folder of scikit-image."""

import colorsys
import sys
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

DATA = Path(__file__).parents[1] / "resources" / "data"
PICTURES = {"astronaut": "astronaut.png", "cat": "chelsea.png", "coffee": "coffee.png"}
FURTHER = ["rocket.jpg", "hubble_deep_field.jpg", "brick.png", "grass.png", "gravel.png", "coins.png", "camera.png"]
SIDE, ACROSS, DOWN = 64, 32, 20


def tile(photo, is_tinted, rng):
    side = int(rng.uniform(0.2, 0.7) * min(photo.size))
    left, top = (int(rng.integers(length - side)) for length in photo.size)
    crop = photo.resize((SIDE, SIDE), Image.Resampling.LANCZOS, (left, top, left + side, top + side))
    if not is_tinted:
        return crop
    # Photographs are mostly warm and pale, so tints lean that way.
    hue = rng.normal(0.06, 0.04) % 1 if rng.random() < 0.35 else rng.random()
    tint = 255 * np.array(colorsys.hls_to_rgb(hue, rng.uniform(0.02, 0.98), rng.random() ** 1.3))
    grey = np.asarray(ImageOps.autocontrast(crop.convert("L")), float)[..., None]
    return Image.fromarray((tint + 0.4 * (grey - grey.mean())).clip(0, 255).astype(np.uint8))


def main(folder):
    photos = [Image.open(folder / name).convert("RGB") for name in (*PICTURES.values(), *FURTHER)]
    for name, photo in zip(PICTURES, photos, strict=False):
        photo.save(DATA / f"{name}.jpg", quality=90)
    sheet, rng = Image.new("RGB", (ACROSS * SIDE, DOWN * SIDE)), np.random.default_rng(0)
    for index in range(ACROSS * DOWN):
        made = tile(photos[index % len(photos)], index >= 120, rng)
        sheet.paste(made, (index % ACROSS * SIDE, index // ACROSS * SIDE))
    sheet.save(DATA / "tiles.jpg", quality=80)


main(Path(sys.argv[1]))
