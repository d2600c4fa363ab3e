"""The smooth families as their papers give them, in plain NumPy and double precision."""

import numpy as np


def distances(shape):
    down, across = (np.minimum(np.arange(side), side - np.arange(side)) for side in shape)
    return np.hypot(down[:, None], across)


def convolved(field, kernel):
    return np.fft.ifft2(np.fft.fft2(field) * np.fft.fft2(kernel / kernel.sum())).real


def lenia_step(field, radius, slowness, m, s, heights, kn, gn):
    r = distances(field.shape) / radius
    x = (len(heights) * r) % 1
    with np.errstate(divide="ignore"):
        core = {
            1: (4 * x * (1 - x)) ** 4,
            2: np.exp(4 - 1 / (x * (1 - x))),
            3: 1.0 * ((x >= 1 / 4) & (x <= 3 / 4)),
            4: 1.0 * ((x >= 1 / 4) & (x <= 3 / 4)) + 0.5 * (x < 1 / 4),
        }[kn]
    u = convolved(field, (r < 1) * np.array(heights)[np.minimum(len(heights) * r, len(heights) - 1).astype(int)] * core)
    growth = {
        1: 2 * np.maximum(0, 1 - (u - m) ** 2 / (9 * s**2)) ** 4 - 1,
        2: 2 * np.exp(-((u - m) ** 2) / (2 * s**2)) - 1,
        3: np.where(abs(u - m) <= s, 1, -1),
    }[gn]
    return np.clip(field + growth / slowness, 0, 1)


def sobel(field):
    """Down and across."""

    def along(axis):
        smoothed = np.roll(field, 1, 1 - axis) + 2 * field + np.roll(field, -1, 1 - axis)
        return np.roll(smoothed, -1, axis) - np.roll(smoothed, 1, axis)

    return np.array([along(0), along(1)])


def flow_step(fields, genes, s=0.65):
    matters = "ABC"[: len(fields)]
    total = fields.sum(axis=0)
    alpha = np.clip((total / genes["theta"]) ** 2, 0, 1)
    after = np.zeros_like(fields)
    for target, field, new in zip(matters, fields, after, strict=True):
        affinity = np.zeros_like(field)
        for source, other in zip(matters, fields, strict=True):
            own = {name[2:]: value for name, value in genes.items() if name.startswith(source + target)}
            r = distances(field.shape) / (genes["R"] * own["r"])
            rings = sum(own[f"b{n}"] * np.exp(-((r - own[f"a{n}"]) ** 2) / (2 * own[f"w{n}"] ** 2)) for n in "123")
            u = convolved(other, rings * (r < 1))
            affinity += own["h"] * (2 * np.exp(-((u - own["m"]) ** 2) / (2 * own["s"] ** 2)) - 1)
        shift = np.clip(genes["dt"] * ((1 - alpha) * sobel(affinity) - alpha * sobel(total)), s - 1.5, 1.5 - s)
        for offset in np.ndindex(5, 5):
            place = np.array(offset)[:, None, None] - 2
            overlap = np.clip(np.minimum(shift + s, place + 0.5) - np.maximum(shift - s, place - 0.5), 0, None)
            new += np.roll(field * overlap.prod(axis=0) / (2 * s) ** 2, place.ravel(), (0, 1))
    return after


def settled(fields, dt, theta):
    blurred = fields
    for axis in (1, 2):
        blurred = sum(weight * np.roll(blurred, at - 2, axis) for at, weight in enumerate([1, 2, 2, 2, 1])) / 8
    total = blurred.sum(axis=0)
    gain = 8 * dt * total * np.clip((total / theta) ** 2, 0, 1)
    return fields + np.clip(2 * (gain - 0.3), 0, 1) * (blurred - fields)


def gray_scott_update(u, v, feed, kill, du=0.16, dv=0.08):
    def laplacian(field):
        return sum(np.roll(field, shift, axis) for shift in (1, -1) for axis in (0, 1)) - 4 * field

    return u + du * laplacian(u) - u * v * v + feed * (1 - u), v + dv * laplacian(v) + u * v * v - (feed + kill) * v


def slime_step(trail, x, y, heading, genes, deposit):
    """Of one species with fixed habits and no renewal. Places are in cells, and headings in radians."""
    rows, columns = trail.shape

    def cell(at_x, at_y):
        return np.floor(at_y).astype(int) % rows, np.floor(at_x).astype(int) % columns

    left, ahead, right = (
        trail[cell(x + genes["sight"] * np.cos(way), y + genes["sight"] * np.sin(way))]
        for way in (heading + side * np.radians(genes["angle"]) for side in (-1, 0, 1))
    )
    turn = np.where((ahead >= left) & (ahead >= right), 0, np.where(right > left, 1, -1))
    heading = heading + turn * np.radians(genes["turn"])
    x = x + genes["stride"] * np.cos(heading)
    y = y + genes["stride"] * np.sin(heading)
    visits = np.zeros_like(trail)
    np.add.at(visits, cell(x, y), 1)
    laid = trail + deposit * np.sqrt(visits)
    blurred = sum(np.roll(laid, np.array(shift) - 1, (0, 1)) for shift in np.ndindex(3, 3)) / 9
    return blurred * (1 - genes["decay"]), x % columns, y % rows
