import sys

import pytest

from benchmarks.stress import sittings
from lab.engines import descriptors


@pytest.mark.skipif(sys.platform != "linux", reason="needs resource limits and /proc")
def test_a_random_user_meets_no_fault_in_any_tab_and_leaves_nothing_behind():
    (sitting,) = sittings(0, "--actions", 70)
    assert not sitting["faults"], "\n".join(sitting["faults"])
    assert set(sitting["pages"]) >= {each.tab for each in descriptors().values() if each.always_shown}
