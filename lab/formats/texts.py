"""Counting the words of a text in any script."""

import tomllib
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import cache
from numbers import Integral
from pathlib import Path
from typing import Any, NamedTuple

import regex

from lab.core.errors import LabError, excerpt
from lab.core.resources import resource_text
from lab.formats.files import naming, read_bytes

MAX_BYTES, MAX_KEPT, MAX_LETTERS = 32 * 2**20, 2000, 40
_ADDRESS = regex.compile(r"(?i:https?)?://\S+|@[\w.-]+")
_WORD = regex.compile(r"\p{L}[\p{L}\p{M}\p{Nd}\u200c\u200d]*(?:['-]\p{L}[\p{L}\p{M}]*)*")
_OPENING = regex.compile(rf"(?:^|[.!?:\n])[^\w.!?:\n]{{0,8}}+(?=\p{{Lu}})({_WORD.pattern})")
_UNSPACED = regex.compile(r"(\p{Han}+|\p{Hiragana}+|[\p{Katakana}ー]+)")
_HAN, _HIRAGANA = regex.compile(r"\p{Han}"), regex.compile(r"\p{Hiragana}+")
_AFFIX = regex.compile(r"'s$|^(?:[cdjlmnst]|qu|dell|all|un)'(?=\p{L}{2})", regex.IGNORECASE)
_DOTLESS_I, _DOTTED_CAPITAL_I = "\u0131", "\u0130"
# Turkish prose has about six dotless ones to ten with a dot.
_TURKIC_SHARE = 0.2
_PLAIN = str.maketrans({"\u2019": "'", "\u00ad": None})


class WordCounts(NamedTuple):
    """The most frequent first, with their usual capitals. A `common` word, such as "the", tells nothing."""

    words: list[str]
    counts: list[int]
    common: list[bool]


@cache
def _common_words() -> list[frozenset[str]]:
    return [frozenset(words.split()) for words in tomllib.loads(resource_text("data/common-words.toml")).values()]


def _words_in(run: str) -> list[str]:
    """Chinese and Japanese leave no spaces. Most of their words have two characters, so each pair is counted."""
    words = []
    for part in filter(None, _UNSPACED.split(run)):
        is_phrase = len(part) > 4 and _HAN.match(part)
        words += [part[at : at + 2] for at in range(len(part) - 1)] if is_phrase else [_AFFIX.sub("", part)]
    return [word for word in words if 0 < len(word) <= MAX_LETTERS]


def _is_turkic(text: str) -> bool:
    """In Turkish and Azerbaijani, I is the capital of the dotless i. A few names from there do not make a text so."""
    own = text.count(_DOTLESS_I) + text.count(_DOTTED_CAPITAL_I)
    return own > _TURKIC_SHARE * (text.count("i") + text.count("I"))


def lower_case(word: str, is_turkic: bool = False) -> str:
    return (word.replace("I", _DOTLESS_I) if is_turkic else word).replace(_DOTTED_CAPITAL_I, "i").lower()


def count_words(text: str) -> WordCounts:
    if len(text) > MAX_BYTES:
        raise LabError(f"A text can have up to {MAX_BYTES // 2**20} million characters.")
    text = unicodedata.normalize("NFKC", text).translate(_PLAIN)
    is_turkic = _is_turkic(text)
    text = _ADDRESS.sub(" ", text)
    openings = Counter(found[1] for found in _OPENING.finditer(text))
    counts = Counter[str]()
    # A capital that opens a sentence or a line is no sign of how the word is spelt.
    spellings: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for run, count in Counter(found[0] for found in _WORD.finditer(text)).items():
        for spelling in _words_in(run):
            word = lower_case(spelling, is_turkic)
            counts[word] += count
            if spelling != word:
                spellings[word][spelling] += count - (openings[run] if spelling[1:] == word[1:] else 0)
                spellings[word][word] -= count
    if not counts:
        raise LabError("There are no words in this text.")
    common = max(_common_words(), key=lambda words: sum(counts[word] for word in words))
    kept = counts.most_common(MAX_KEPT)
    is_common = [
        word in common or bool(_HIRAGANA.fullmatch(word)) or (len(word) == 1 and word.isascii()) for word, _ in kept
    ]
    usual = []
    for word, count in kept:
        spellings[word][word] += count
        usual.append(max(spellings[word].items(), key=lambda item: (item[1], item[0] == word))[0])
    return WordCounts(usual, [count for _, count in kept], is_common)


def held_words(data: Any) -> WordCounts:
    """Of some texts, or of words with their counts."""
    if hasattr(data, "items") and all(isinstance(word, str) for word, _ in data.items()):
        counts = dict(data.items())
        for word, count in counts.items():
            if not (isinstance(count, Integral) and 0 < int(count) < 2**53 and word.split() == [word[:MAX_LETTERS]]):
                raise LabError(
                    f"Give single words, each with a whole count of 1 or more; not {excerpt(word)}: {excerpt(count)}."
                )
        if kept := Counter(counts).most_common(MAX_KEPT):
            return WordCounts([word for word, _ in kept], [int(count) for _, count in kept], [False] * len(kept))
    texts = [each for each in data if isinstance(each, str)] if isinstance(data, Iterable) else []
    return count_words("\n".join(texts))


def read_words(path: Path) -> WordCounts:
    import chardet

    data = read_bytes(path, MAX_BYTES)
    # Prose, unlike a list of numbers, gives enough to tell any encoding by.
    encoding = (
        None
        if data.startswith((b"%PDF", b"PK\3\4", b"{\\rtf"))
        else chardet.detect(data, max_bytes=len(data) + 1)["encoding"]
    )
    if encoding is None:
        raise LabError(f"{path.name} is not plain text. Save it as text, or copy its words and paste them.")
    with naming(path):
        return count_words(data.decode(encoding, "replace"))
