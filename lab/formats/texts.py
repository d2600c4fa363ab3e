"""Counting the words of a text in any script."""

import tomllib
import unicodedata
from collections import Counter
from functools import cache
from pathlib import Path
from typing import NamedTuple

import regex

from lab.core.errors import LabError
from lab.core.resources import resource_text
from lab.formats.files import naming, read_bytes

MAX_BYTES, MAX_KEPT, MAX_LETTERS = 32 * 2**20, 2000, 40
_ADDRESS = regex.compile(r"://\S+|@[\w.-]+")
_WORD = regex.compile(r"\p{L}[\p{L}\p{M}\p{Nd}\u200c\u200d]*(?:['-]\p{L}[\p{L}\p{M}]*)*")
_UNSPACED = regex.compile(r"(\p{Han}+|\p{Hiragana}+|[\p{Katakana}ー]+)")
_HAN, _HIRAGANA = regex.compile(r"\p{Han}"), regex.compile(r"\p{Hiragana}+")
_AFFIX = regex.compile(r"'s$|^(?:[cdjlmnst]|qu|dell|all|un)'(?=\p{L}{2})")
_DOTLESS_I, _DOTTED_CAPITAL_I = "\u0131", "\u0130"
# Turkish prose has about six dotless ones to ten with a dot.
_TURKIC_SHARE = 0.2
_PLAIN = str.maketrans({"\u2019": "'", "\u00ad": None, _DOTTED_CAPITAL_I: "i"})


class WordCounts(NamedTuple):
    """The most frequent first. A `common` word, such as "the", says nothing of the subject."""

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


def _lower_case(text: str) -> str:
    """In Turkish and Azerbaijani, I is the capital of the dotless i. A few names from there do not make a text so."""
    own = text.count(_DOTLESS_I) + text.count(_DOTTED_CAPITAL_I)
    is_turkic = own > _TURKIC_SHARE * (text.count("i") + text.count("I"))
    return (text.replace("I", _DOTLESS_I) if is_turkic else text).translate(_PLAIN).lower()


def count_words(text: str) -> WordCounts:
    if len(text) > MAX_BYTES:
        raise LabError(f"A text can have up to {MAX_BYTES // 2**20} million characters.")
    text, counts = _lower_case(unicodedata.normalize("NFKC", text)), Counter[str]()
    text = _ADDRESS.sub(" ", text.replace("https://", "://").replace("http://", "://"))
    for run, count in Counter(found[0] for found in _WORD.finditer(text)).items():
        for word in _words_in(run):
            counts[word] += count
    if not counts:
        raise LabError("There are no words in this text.")
    common = max(_common_words(), key=lambda words: sum(counts[word] for word in words))
    kept = counts.most_common(MAX_KEPT)
    is_common = [
        word in common or bool(_HIRAGANA.fullmatch(word)) or (len(word) == 1 and word.isascii()) for word, _ in kept
    ]
    return WordCounts([word for word, _ in kept], [count for _, count in kept], is_common)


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
