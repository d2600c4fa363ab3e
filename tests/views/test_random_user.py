import sys

import pytest

from benchmarks.stress import sittings
from lab.views.tabs import VIEWS


@pytest.mark.skipif(sys.platform != "linux", reason="needs resource limits and /proc")
def test_a_random_user_meets_no_fault_in_any_tab_and_leaves_nothing_behind():
    (sitting,) = sittings(0, "--actions", 70)
    assert not sitting["faults"], "\n".join(sitting["faults"])
    assert set(sitting["pages"]) >= {view.title for view in VIEWS.values() if view.standing}
