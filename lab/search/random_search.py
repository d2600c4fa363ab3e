"""Random search for genomes of any kind: the baseline that a method has to beat."""

from collections.abc import Generator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lab.core.arrays import Floats
from lab.core.settings import setting
from lab.search.generations import Scorer


def random_search_setting(**details: Any) -> Any:
    help = "Breed nothing: keep the best, and draw all the others afresh at each step"
    return setting(False, "Random search", folded=True, help=help, **details)


def redrawn(
    members: NDArray[Any], scores: Floats, fresh: NDArray[Any], score: Scorer
) -> Generator[None, None, tuple[NDArray[Any], Floats]]:
    """The best members fill the places that the `fresh` ones leave."""
    kept = scores.argsort(kind="stable")[: len(members) - len(fresh)]
    fresh_scores = yield from score(fresh)
    return np.concatenate([members[kept], fresh]), np.append(scores[kept], fresh_scores)
