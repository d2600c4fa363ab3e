"""Reaction and diffusion, after Gray and Scott."""

from typing import NamedTuple

import numpy as np

from lab.core.machine.kernels import kernel, lean
from lab.engines.fields.singles import (
    ONE,
    TRACE,
    TWO,
    Singles,
    Singles2,
    Singles3,
    clipped,
    put_in_frame,
    single,
    take_from_frame,
    wrap_edges,
)


class Medium(NamedTuple):
    """`land` has four flat, framed fields: feed, feed plus kill, and half the drift across and down. It may be empty.

    `stretch` is the share by which diffusion is faster across and slower down.
    """

    feed: float
    kill: float
    u_diffusion: float
    v_diffusion: float
    stretch: float
    land: Singles2


@lean
def _react(u: Singles, v: Singles, new_u: Singles, new_v: Singles, pitch: int, medium: Medium, is_even: bool) -> None:
    u_across = single(medium.u_diffusion * (1 + medium.stretch))
    u_down = single(medium.u_diffusion * (1 - medium.stretch))
    v_across = single(medium.v_diffusion * (1 + medium.stretch))
    v_down = single(medium.v_diffusion * (1 - medium.stretch))
    u_centre = ONE - TWO * (u_across + u_down)
    v_centre = ONE - TWO * (v_across + v_down)
    feed = single(medium.feed)
    loss = single(medium.feed + medium.kill)
    land = medium.land
    # Unsigned positions spare the test for negative ones, which would keep the loop from being vectorised.
    row = np.uintp(pitch)
    one = np.uintp(1)
    for count in range(len(u) - 2 * pitch):
        at = np.uintp(count) + row
        reaction = u[at] * v[at] * v[at]
        next_u = u_centre * u[at] + u_across * (u[at - one] + u[at + one]) + u_down * (u[at - row] + u[at + row])
        next_v = v_centre * v[at] + v_across * (v[at - one] + v[at + one]) + v_down * (v[at - row] + v[at + row])
        if not is_even:
            feed = land[0, at]
            loss = land[1, at]
            next_u += land[2, at] * (u[at - one] - u[at + one]) + land[3, at] * (u[at - row] - u[at + row])
            next_v += land[2, at] * (v[at - one] - v[at + one]) + land[3, at] * (v[at - row] - v[at + row])
        new_u[at] = clipped(next_u - reaction + feed * (ONE - u[at]), TRACE, ONE)
        new_v[at] = clipped(next_v + reaction - loss * v[at], TRACE, ONE)


@kernel
def react(cells: Singles3, medium: Medium, updates: int) -> int:
    """`cells` are u and v. Returns how many cells' v moved noticeably over all the updates."""
    _, rows, columns = cells.shape
    work = np.zeros((4, (rows + 2) * (columns + 2)), np.float32)
    put_in_frame(cells[0], work[0])
    put_in_frame(cells[1], work[1])
    old = 0
    for _ in range(updates):
        new = 2 - old
        if len(medium.land):
            _react(work[old], work[old + 1], work[new], work[new + 1], columns + 2, medium, False)
        else:
            _react(work[old], work[old + 1], work[new], work[new + 1], columns + 2, medium, True)
        wrap_edges(work[new], rows, columns)
        wrap_edges(work[new + 1], rows, columns)
        old = new
    take_from_frame(work[old], cells[0])
    return take_from_frame(work[old + 1], cells[1])
