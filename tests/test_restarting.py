"""What a new run keeps of the last."""

from dataclasses import replace

from lab.engines import engine_class
from lab.engines.presets import presets
from lab.engines.protocols import Handiwork
from lab.runs.restarting import EditSetting, UseInput, likeness, restart
from lab.runs.setup import Setup

NOTHING = Handiwork()


def with_table(tmp_path, **settings):
    (path := tmp_path / "mine.csv").write_text("a,b,c\n" + "".join(f"{n},{n % 7},{n % 2}\n" for n in range(40)))
    return replace(Setup.checked("train", settings=settings), source=engine_class("train").read(str(path)))


def test_an_edit_keeps_the_seed_the_input_and_the_other_settings(tmp_path):
    setup = replace(with_table(tmp_path, column="c"), seed=9)
    after = restart(setup, NOTHING, EditSetting("units", 3)).setup
    assert after.source is setup.source and (after.seed, after.settings) == (9, setup.settings.changed({"units": 3}))


def test_choosing_built_in_data_puts_the_input_aside(tmp_path):
    assert restart(with_table(tmp_path), NOTHING, EditSetting("data", "iris")).setup.source is None


def test_another_input_forgets_only_what_spoke_of_the_last(tmp_path):
    setup = with_table(tmp_path, column="c", units=3)
    settings = restart(setup, NOTHING, UseInput(setup.source)).setup.settings
    assert (settings.column, settings.units) == ("", 3)
    assert restart(setup, NOTHING, UseInput(setup.source, afresh=True)).setup.settings == type(settings)()


def test_walls_are_drawn_again_unless_the_scene_changes():
    setup = Setup.checked("foraging")
    assert restart(setup, NOTHING, EditSetting("ants", 50)).redone == ("paint",)
    assert restart(setup, NOTHING, EditSetting("scene", "open")).redone == ()


def test_an_edit_keeps_the_favourites_and_a_preset_does_not():
    setup, made = Setup.checked("flock"), Handiwork(settings={"cohesion": 0.4}, favourites={"cohesion": 0.3})
    assert restart(setup, made, EditSetting("boids", 9)).setup.settings.cohesion == 0.3
    assert likeness(setup, made).settings.cohesion == 0.4
    name, preset = next(iter(presets("flock").items()))
    assert restart(setup, made, preset).setup.settings == Setup.checked("flock", preset=name).settings
