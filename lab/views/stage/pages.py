"""The window's pages: one for each experiment, and Compare. Those with one title share a tab."""

from lab.engines import descriptors

COMPARE = "compare"


def all_pages() -> list[str]:
    return [*descriptors(), COMPARE]


def title_of(page: str) -> str:
    return "Compare" if page == COMPARE else descriptors()[page].tab


def siblings(page: str) -> list[str]:
    """The pages in its tab, itself among them."""
    return [other for other in all_pages() if title_of(other) == title_of(page)]
