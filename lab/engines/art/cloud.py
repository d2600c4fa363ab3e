"""A tag cloud, packed by a genetic algorithm."""

from collections.abc import Generator
from dataclasses import dataclass, field, replace
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np

from lab.core.arrays import Floats, Floats2, Image, Ints2
from lab.core.colours import LIGHT
from lab.core.errors import LabError, excerpt
from lab.core.resources import resource_text
from lab.core.state import Arrays, stored_as, within
from lab.core.streams import generator, subkey
from lab.core.threads import finish, sliced
from lab.engines.art.assets import asset
from lab.engines.art.fonts import font_file
from lab.engines.art.lettering import covers, font_name, typeset
from lab.engines.art.packing import OVERLAP, WHITE, judge, limits, scattered, shapes_of, vary
from lab.engines.art.poster import Poster, scheme_of, steady_scale
from lab.engines.art.settings import CloudSettings, breeding
from lab.engines.attachments import Attaching, with_attached
from lab.engines.contract import Engine, Slices
from lab.engines.inputs import Input
from lab.engines.protocols import Exporting, Migrating, ReadingInput, Searching, Stored, TakingData
from lab.engines.viewport import Camera, Viewport
from lab.formats.files import naming, read_bytes, replacing, write_text
from lab.formats.options import ReadOptions
from lab.formats.photos import write_photo
from lab.formats.texts import MAX_KEPT, MAX_LETTERS, WordCounts, count_words, held_words, lower_case, read_words
from lab.search.generations import generation
from lab.search.random_search import redrawn
from lab.search.stopping import Patience, Progress, StopRule

ESSAY = Input("essay", {}, built_in=True)
_MAX_FONT_BYTES, _PATIENCE, _NANOSECONDS_A_WORD = 64 * 2**20, 200, 1500


@dataclass
class CloudState:
    """A member has x, y and a turn for each word. `mark` is the score at the last gain of a thousandth."""

    members: Ints2
    scores: Floats
    evaluations: int = 0
    mark: float = 1e300
    stall: int = field(default=0, metadata=stored_as("idle"))


@dataclass(frozen=True)
class CloudFrame:
    """`boxes` are the words' places in the image: left, top, width and height."""

    image: Image
    words: list[str]
    counts: list[int]
    boxes: Floats2
    overlap: int
    note: str
    palette: str


def text_input(name: str, counted: WordCounts, path: Path | None = None) -> Input:
    words = np.frombuffer("\n".join(counted.words).encode(), np.uint8)
    return Input(
        name, {"words": words, "counts": np.array(counted.counts), "common": np.array(counted.common)}, path=path
    )


def _counted(arrays: Arrays) -> WordCounts:
    if "words" not in arrays:
        return count_words(resource_text("data/essay.txt"))
    words = arrays["words"].tobytes().decode(errors="replace").split("\n")
    return WordCounts(words, arrays["counts"].tolist(), arrays["common"].tolist())


@cache
def _usual_font() -> bytes:
    return asset("DejaVuSans-Bold.ttf").read_bytes()


class TagCloud(Engine[CloudSettings, Viewport], Attaching, ReadingInput, TakingData, Searching, Exporting, Migrating):
    """The most frequent words of a text, packed by the shapes of their letters."""

    name = "cloud"
    revision = 2
    settings_type = CloudSettings
    viewport_type = Viewport
    input_help = "a text file; by default a short essay"
    attachments = {"font": "the name of an installed font, or a TrueType or OpenType file; by default DejaVu Sans Bold"}  # noqa: RUF012

    @classmethod
    def read(cls, name: str) -> Input:
        return ESSAY if name == ESSAY.name else text_input(Path(name).name, read_words(Path(name)), Path(name))

    @classmethod
    def attach(cls, source: Input | None, name: str, path: Path) -> Input:
        font = read_bytes(font_file(path), _MAX_FONT_BYTES)
        with naming(path):
            font_name(font)
        return with_attached(source or ESSAY, {name: np.frombuffer(font, np.uint8)}, {name: path})

    @classmethod
    def from_data(cls, data: Any, options: ReadOptions) -> Input:
        return text_input("the words in memory", held_words(data))

    @classmethod
    def accepts(cls, source: Input) -> bool:
        kinds = {name: (array.dtype.name, array.ndim) for name, array in source.arrays.items()}
        if kinds.pop("font", ("uint8", 1)) != ("uint8", 1):
            return False
        if kinds != {"words": ("uint8", 1), "counts": ("int64", 1), "common": ("bool", 1)}:
            return not kinds and source.name == ESSAY.name
        words, counts, common = _counted(source.arrays)
        are_words = all(0 < len(word) <= MAX_LETTERS and word.split() == [word] for word in words)
        return are_words and len(words) == len(counts) == len(common) <= MAX_KEPT and min(counts) > 0

    @classmethod
    def migrate(cls, stored: Stored, revision: int) -> Stored:
        """Its words were packed in lower case."""
        return replace(stored, settings=stored.settings | {"capitals": False})

    def __init__(self, settings: CloudSettings, seed: int, source: Input | None = None) -> None:
        super().__init__(settings, seed, source)
        arrays = source.arrays if source else {}
        self._adjusted_from = settings
        self._font = arrays["font"].tobytes() if "font" in arrays else _usual_font()
        self._counts, self._note = self._choose_words(_counted(arrays))
        roots = np.sqrt(list(self._counts.values()))
        share = (roots - roots.min()) / np.ptp(roots) if np.ptp(roots) else np.full(len(roots), 0.4)
        sizes = np.rint(settings.smallest + share * (settings.largest - settings.smallest)).astype(int)
        self._poster = Poster(typeset(self._font, tuple(self._counts), tuple(sizes.tolist())))
        masks = [word.mask | (settings.shapes == "boxes") for word in self._poster.words]
        self._shapes = shapes_of(masks, turns=settings.turns)
        members = scattered(self._shapes, settings.population, generator(seed))
        self.state: CloudState = CloudState(members, finish(self._score(members, subkey(seed, -1))), len(members))

    def _choose_words(self, counted: WordCounts) -> tuple[dict[str, int], str]:
        """With their counts, and a sentence on those that the font cannot draw."""
        settings, name, chosen, missing = self.settings, font_name(self._font), dict[str, int](), []
        skipped = count_words(settings.skip).words if any(map(str.isalpha, settings.skip)) else []
        skipped = list(map(lower_case, skipped))
        words = counted.words if settings.capitals else map(lower_case, counted.words)
        wanted = [row for row in zip(words, *counted[1:], strict=True) if lower_case(row[0]) not in skipped]
        # A text of nothing but common words is still a text.
        for word, count, _ in [row for row in wanted if settings.common or not row[2]] or wanted:
            if len(chosen) == settings.words:
                break
            if covers(self._font, word):
                chosen[word] = count
            else:
                missing.append(word)
        if not missing:
            if not chosen:
                raise LabError("Every word of this text is left out.")
            return chosen, ""
        note = f"{name} lacks the letters of {len(missing):,} of the words, such as {excerpt(missing[0], 16)}."
        if not chosen:
            raise LabError(f"{note} None is left. Choose a font that covers this script.")
        return chosen, f"{note} Another font may have them."

    def notes(self) -> list[str]:
        return [self._note] if self._note else []

    def _judge(self, layouts: Ints2, repairs: bool, key: int) -> Generator[None, None, Floats2]:
        found, cost = np.empty((len(layouts), 3)), _NANOSECONDS_A_WORD * len(self._counts)
        yield from sliced(judge, len(layouts), cost, layouts, self._shapes, repairs, key, found)
        return found

    def _weighed(self, found: Floats2) -> Floats:
        return (found * (1, self.settings.penalty, self.settings.gather)).sum(axis=1)  # type: ignore[no-any-return]

    def _score(self, layouts: Ints2, key: int) -> Generator[None, None, Floats]:
        return self._weighed((yield from self._judge(layouts, self.settings.repair, key)))

    def _vary(self, members: Ints2, births: Ints2, key: int, children: Ints2) -> None:
        vary(members, births, self._shapes, self.settings.repair, key, children)

    def drop_caches(self) -> None:
        self._adjusted_from = self.settings

    def adjusted(self) -> None:
        state = self.state
        changed = {name for name, value in self.settings if value != getattr(self._adjusted_from, name)}
        self._adjusted_from = self.settings
        if changed and changed <= {"palette", "background"}:
            return
        state.scores = finish(self._score(state.members, subkey(self.seed, -2)))
        state.mark = float(state.scores.min())
        state.stall = 0

    def work(self) -> Slices:
        state, key, how = self.state, subkey(self.seed, self.steps), breeding(self.settings.crossover)
        score = partial(self._score, key=subkey(key, -1))
        if self.settings.blind:
            fresh = scattered(self._shapes, len(state.scores) - how.elitism, generator(key % 2**64))
            members, scores = yield from redrawn(state.members, state.scores, fresh, score)
        else:
            members, scores = yield from generation(state.members, state.scores, how, self._vary, score, key)
        yield None
        state.members = members
        state.scores = scores
        best = float(scores.min())
        state.evaluations += len(scores) - how.elitism
        state.mark, state.stall = (best, 0) if best < 0.999 * state.mark else (state.mark, state.stall + 1)

    def is_sound(self) -> bool:
        layouts = self.state.members.reshape(self.settings.population, -1, 3)
        if not (within(layouts[..., 2], 0, 1) and within(self.state.scores, 0, 1e300)):
            return False
        return bool(((layouts[..., :2] >= 0) & (layouts[..., :2] <= limits(self._shapes, layouts[..., 2]))).all())

    def _best(self, *, finished: bool) -> tuple[Ints2, Floats]:
        """The layout and what `judge` finds of it. In a `finished` one, words that overlapped have been moved."""
        layouts = self.state.members[[self.state.scores.argmin()]]
        found = finish(self._judge(layouts, finished, self.seed))[0]
        return layouts.reshape(-1, 3), found

    def usual_stop_rules(self) -> list[StopRule]:
        return [Patience(_PATIENCE)]

    def progress(self) -> Progress:
        return Progress(float(self.state.scores.min()), self.state.evaluations, self.state.stall)

    def metrics(self) -> dict[str, float]:
        found, ink = self._best(finished=False)[1], float(self._shapes.inks.sum())
        covered, progress = ink - found[OVERLAP], self.progress()
        return {
            "best": progress.best,
            "mean": float(self.state.scores.mean()),
            "filled": float(covered / (covered + found[WHITE])),
            "overlap": float(found[OVERLAP]),
            "evaluations": progress.evaluations,
        }

    def result(self) -> dict[str, Any]:
        layout, found = self._best(finished=True)
        ink, corner = float(self._shapes.inks.sum()), layout[:, :2].min(axis=0)
        words = [
            {"word": word.text, "count": count, "size": word.size, "x": x, "y": y, "turned": bool(turned)}
            for word, count, (x, y, turned) in zip(
                self._poster.words, self._counts.values(), (layout - (*corner, 0)).tolist(), strict=True
            )
        ]
        return {"overlap": int(found[OVERLAP]), "filled": float(ink / (ink + found[WHITE])), "words": words}

    def write(self, output: str, path: Path) -> None:
        layout = self._best(finished=True)[0]
        scheme = scheme_of(self.settings, LIGHT, 0xFFFFFF)
        if output == "svg-out":
            write_text(path, self._poster.svg(layout, self._font, scheme))
        elif scheme.is_clear:
            with replacing(path) as file:
                self._poster.cut_out(layout, scheme).save(file, "PNG")
        else:
            write_photo(path, self._poster.full_size(layout, scheme))

    def frame(self, viewport: Viewport) -> CloudFrame:
        layout, found = self._best(finished=False)
        bounds, size, palette = self._poster.bounds(layout), (viewport.width, viewport.height), viewport.palette
        scale = steady_scale(min(size[0] / bounds.width, size[1] / bounds.height, 3 * viewport.density))
        left, top = (
            bounds.left + (bounds.width - size[0] / scale) / 2,
            bounds.top + (bounds.height - size[1] / scale) / 2,
        )
        image = self._poster.paint(
            layout, Camera(left, top, scale), size, scheme_of(self.settings, palette, palette.field)
        )
        boxes = (self._poster.boxes(layout) - np.array([left, top, 0, 0])) * scale
        return CloudFrame(
            image,
            list(self._counts),
            list(self._counts.values()),
            boxes,
            int(found[OVERLAP]),
            self._note,
            self.settings.palette,
        )
