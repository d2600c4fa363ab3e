"""The colours of pictures and plots, as 0xRRGGBB. Series start from Okabe and Ito's colour-blind-safe set."""

from dataclasses import dataclass

CLASS_INKS = ("blue", "orange", "green", "pink", "violet", "olive", "red", "faint")


@dataclass(frozen=True)
class Palette:
    dark: bool
    window: int
    panel: int
    field: int
    line: int
    wall: int
    faint: int
    text: int
    accent: int
    blue: int
    orange: int
    green: int
    pink: int
    red: int
    violet: int
    olive: int

    @property
    def series(self) -> tuple[int, ...]:
        return self.blue, self.orange, self.green, self.pink

    @property
    def classes(self) -> tuple[int, ...]:
        return tuple(getattr(self, name) for name in CLASS_INKS)


def blend(below: int, above: int, share: float) -> int:
    return sum(
        round((below >> shift & 255) * (1 - share) + (above >> shift & 255) * share) << shift for shift in (0, 8, 16)
    )


DARK = Palette(
    dark=True,
    window=0x151A22,
    panel=0x222935,
    field=0x0A0E14,
    line=0x364052,
    wall=0x7C889B,
    faint=0x98A4B5,
    text=0xE8EDF4,
    accent=0x3FD0B0,
    blue=0x56B4E9,
    orange=0xF0A830,
    green=0x2FC79B,
    pink=0xE58CBE,
    red=0xFF7A59,
    violet=0x9A8CFF,
    olive=0xE6DF8A,
)
LIGHT = Palette(
    dark=False,
    window=0xEFF2F5,
    panel=0xFFFFFF,
    field=0xFDFCF9,
    line=0xCBD3DD,
    wall=0x7C889B,
    faint=0x586474,
    text=0x1A212B,
    accent=0x087F6B,
    blue=0x0072B2,
    orange=0xD98200,
    green=0x00926A,
    pink=0xB8508C,
    red=0xC73E12,
    violet=0x5B48C8,
    olive=0x7D8212,
)
