import pytest

import lab
from benchmarks.fuzzing import READERS, trial
from benchmarks.samples import TEXTS
from lab.core.errors import LabError
from lab.formats.dna import parse_dna
from lab.formats.life.reading import parse_pattern


@pytest.mark.parametrize("kind", READERS)
def test_damaged_input_runs_or_is_refused_with_a_message(kind, tmp_path):
    assert {trial(kind, seed, tmp_path) for seed in range(40)} == {True, False}


@pytest.mark.parametrize(("parse", "start", "flood"), [(parse_dna, "[", "1"), (parse_pattern, "#r ", "/")])
def test_a_megabyte_of_one_character_is_refused_without_backtracking(parse, start, flood):
    with pytest.raises(LabError):
        parse(f"{start}{flood * 2**20} x")


@pytest.mark.parametrize("name", ["blocks.lif", "list.lif", "glider.cells", "gliders.mc"])
def test_a_pattern_may_end_as_dos_editors_end_it(name):
    plain, from_dos = (parse_pattern(text).tree() for text in (TEXTS[name], TEXTS[name].replace("\n", "\r\n") + "\x1a"))
    assert plain.leaves.any() and (plain.leaves == from_dos.leaves).all() and (plain.nodes == from_dos.nodes).all()


@pytest.mark.parametrize("dna", [5, True, [None] * 16, [[1]]])
def test_dna_that_is_neither_text_nor_numbers_is_refused(dna):
    with pytest.raises(LabError, match="DNA"):
        lab.start("plant", dna=dna)
