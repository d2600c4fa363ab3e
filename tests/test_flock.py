import math
from dataclasses import replace

import numpy as np
import pytest
from helpers import engine, step
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse.csgraph import connected_components

from lab.core.errors import LabError
from lab.engines.driving import intervene
from lab.engines.flock import neighbours
from lab.engines.flock.engine import DrawWall, EraseWalls, FlockViewport, Point
from lab.engines.flock.painting import heading_colours
from lab.engines.flock.settings import FlockSettings
from lab.engines.interventions import Adjust


def offsets(birds, world):
    apart = birds[None, :, :2] - birds[:, None, :2]
    return apart - world * np.floor(apart / world + 0.5)


def turn(angle):
    return angle - math.tau * np.floor((angle + math.pi) / math.tau)


def nearest(birds, world, count):
    distances = np.linalg.norm(offsets(birds, world), axis=2)
    np.fill_diagonal(distances, np.inf)
    return distances.argsort(axis=1, kind="stable")[:, : min(count, len(birds) - 1)], distances


def plain_step(birds, settings, world):
    birds, heading = birds.copy(), birds[:, 2].copy()
    course = np.column_stack([np.cos(heading), np.sin(heading)])
    birds[:, :2] = (birds[:, :2] + settings.speed * course) % world
    by_sight = settings.vision == "radius"
    everyone, distances = nearest(birds, world, settings.attention if by_sight else settings.neighbours)
    apart = offsets(birds, world)
    for i, near in enumerate(everyone):
        near = near[distances[i, near] <= settings.sight] if by_sight else near
        close = near[distances[i, near] <= settings.crowding]
        if settings.species == "two":
            is_kin = (near - i) % 2 == 0
            close = np.union1d(close, near[~is_kin & (distances[i, near] <= settings.shyness)])
            near = near[is_kin]
        rules = (settings.separation, -apart[i, close]), (settings.alignment, course[near])
        for weight, vectors in (*rules, (settings.cohesion, apart[i, near])):
            x, y = vectors.mean(axis=0) if len(vectors) else (0, 0)
            birds[i, 2] += weight * turn(math.atan2(y, x) - heading[i]) if math.hypot(x, y) >= 1e-12 else 0
    birds[:, 2] %= math.tau
    return birds


def statistics(flock):
    birds, world = flock.state.birds, np.array(flock.world)
    near, distances = nearest(birds, world, 5)
    order = np.cos(birds[:, None, 2] - birds[near, 2]).mean()
    return order, np.take_along_axis(distances, near, 1).mean(), connected_components(distances <= 50)[0]


def test_the_default_world_is_the_books_and_grows_with_the_flock():
    assert FlockSettings().world == FlockSettings(boids=1).world == (1024, 768)
    assert FlockSettings(boids=10_000).world == (10240, 7680)


def test_four_birds_follow_the_worked_example(monkeypatch):
    monkeypatch.setattr(FlockSettings, "world", (100.0, 80.0))
    flock = engine("flock", boids=4, neighbours=2)
    flock.state.birds[:] = [[98, 40, 0.1], [3, 43, 6], [50, 2, 4.5], [55, 70, 2]]
    first = [0.985012, 40.2995, 6.066473, 5.880511, 42.161754, 0.553799]
    first += [49.367613, 79.06741, 5.234522, 53.751559, 72.727892, 6.040905]
    fifth = [9.959262, 33.305642, 5.333795, 17.20857, 42.182241, 5.518765]
    fifth += [53.726064, 67.960596, 5.390388, 64.656463, 67.924535, 5.572402]
    assert step(flock).state.birds.ravel() == pytest.approx(first, abs=1e-6)
    assert step(flock, 4).state.birds.ravel() == pytest.approx(fifth, abs=1e-6)


@pytest.mark.parametrize(
    ("preset", "steps", "order", "spacing", "groups"),
    [
        ("book", 0, (-0.09, 0.12), (76, 85), (50, 69)),
        ("book", 600, (0.97, 1), (21, 39), (3, 22)),
        ("cohesion", 600, (0.02, 0.21), (1, 2), (6, 12)),
        ("alignment", 600, (0.995, 1.001), (56, 79), (28, 61)),
        ("separation", 600, (-0.11, 0.13), (79, 84), (57, 68)),
    ],
)
def test_each_rule_has_its_known_effect(preset, steps, order, spacing, groups):
    flocks = [step(engine("flock", seed=seed, preset=preset), steps) for seed in range(10)]
    measured = np.array([statistics(flock) for flock in flocks])
    for median, (low, high) in zip(np.median(measured, axis=0), (order, spacing, groups), strict=True):
        assert low <= median <= high
    assert [flock.metrics()["order"] for flock in flocks] == pytest.approx(measured[:, 0])


@given(
    count=st.sampled_from([1, 2, 3, 7, 8, 9, 64, 65, 300, 700]),
    heeded=st.sampled_from([1, 3, 5, 9, 64]),
    vision=st.sampled_from(["nearest", "radius"]),
    knot_size=st.sampled_from([None, 30, 0.01]),
    species=st.sampled_from(["one", "two"]),
    seed=st.integers(0, 1000),
)
def test_a_step_equals_the_plain_version(count, heeded, vision, knot_size, species, seed):
    sight = {"neighbours": heeded, "attention": heeded, "vision": vision}
    flock = engine("flock", seed=seed, boids=count, species=species, cohesion=0.2, **sight)
    birds, world, rng = flock.state.birds, np.array(flock.world), np.random.default_rng(seed)
    if knot_size:  # most birds in knots, one of them across a corner of the torus
        knots = np.vstack([[0, 0], rng.random((2, 2)) * world])[rng.integers(3, size=count)]
        birds[5:, :2] = (knots + rng.normal(0, knot_size, (count, 2)))[5:] % world
        flock.settings = flock.settings.changed({"speed": knot_size / 10})
    expected = plain_step(birds, flock.settings, world)
    actual = step(flock).state.birds
    assert actual[:, :2] == pytest.approx(expected[:, :2], abs=1e-9)
    assert turn(actual[:, 2] - expected[:, 2]) == pytest.approx(0, abs=1e-6)


def test_birds_on_one_point_heed_the_lowest_numbers():
    flock = engine("flock", boids=500, start="point", speed=0)
    expected = plain_step(flock.state.birds, flock.settings, np.array(flock.world))
    assert step(flock).state.birds == pytest.approx(expected)


def test_a_million_birds_can_start_on_one_point():
    assert FlockSettings.declared()["boids"].high <= neighbours.NUMBER
    birds = step(engine("flock", boids=1_000_000, start="point")).state.birds
    assert np.hypot(*(birds[:, :2] - (51200, 38400)).T).round(6).tolist() == [3] * 1_000_000


@pytest.mark.parametrize(("role", "low", "high"), [("hawk", 0, 0.005), ("lure", 0.3, 1)])
def test_birds_flee_the_hawk_and_flock_to_the_lure(role, low, high):
    flock = engine("flock", boids=1000, density=10)
    intervene(flock, Point(role=role, x=0, y=0, reach=300))
    place = step(flock, 200).state.birds[:, :2]
    assert low <= (np.hypot(*np.minimum(place, flock.world - place).T) < 150).mean() <= high


@pytest.mark.parametrize("speed", [3, 20])
def test_no_bird_crosses_a_wall_until_it_is_erased(speed):
    flock = engine("flock", boids=500, density=5, speed=speed)
    flock.state.birds[:, 0] = np.linspace(350, 650, 500)
    for x in (300, 700):
        for y in range(0, 768, 96):
            intervene(flock, DrawWall(x=x, y=y, rise=96, radius=5))
    for _ in range(300):
        assert abs(step(flock).state.birds[:, 0] - 500).max() < 196
    intervene(flock, EraseWalls())
    assert abs(step(flock, 200).state.birds[:, 0] - 500).max() > 220


def test_a_wall_longer_than_the_world_is_refused():
    with pytest.raises(LabError, match="must fit"):
        intervene(engine("flock"), DrawWall(x=0, y=0, run=5000))


@pytest.mark.parametrize(
    "settings", [{}, {"alignment": 0}, {"species": "two"}, {"hawks": 3, "alarm": 500, "roost": 0.2}]
)
def test_a_watched_birds_turns_add_up_to_its_next_turn(settings):
    flock = step(engine("flock", boids=400, density=30, **settings), 5)
    before = flock.state.birds[:, 2].copy()
    assert flock.bird_near(*flock.state.birds[17, :2] + 0.01, reach=1) == 17
    reports = [flock.frame(FlockViewport(9, 9, watched=bird)).watched for bird in range(40)]
    turns = np.array([report.turns for report in reports])
    assert turn(step(flock).state.birds[:40, 2] - before[:40] - turns.sum(axis=1)) == pytest.approx(0, abs=1e-6)
    assert turns.any(axis=0).tolist() == [True, "alignment" not in settings, True, "hawks" in settings]
    assert {len(report.neighbours) for report in reports} == {5}


def test_two_species_sort_themselves():
    flock = engine("flock", preset="species")
    assert flock.metrics()["kinship"] == pytest.approx(0.5, abs=0.05)
    near, _ = nearest(step(flock, 300).state.birds, np.array(flock.world), 5)
    assert flock.metrics()["kinship"] == pytest.approx(((near.T - np.arange(1200)) % 2 == 0).mean())
    assert flock.metrics()["kinship"] > 0.9


def test_a_hawk_catches_birds_only_if_it_is_the_faster_or_they_do_not_flee():
    def caught(**settings):
        return step(engine("flock", boids=300, density=3, hawks=1, **settings), 1500).result()["caught"]

    assert caught(hawk_speed=0.5) == 0 and caught() >= 3 and caught(hawk_speed=0.5, alarm=0) > 0


def test_hawks_come_and_go_during_a_run_and_rewinding_brings_them_back():
    flock = step(engine("flock"), 3)
    without = flock.snapshot()
    intervene(flock, Adjust(changes={"hawks": 2}))
    hunted = step(flock, 20).snapshot()
    later = step(flock, 20).digest()
    flock.restore(without)
    assert flock.arrays().keys() == {"steps", "birds", "walls", "pointer"}
    flock.restore(hunted)
    assert step(flock, 20).digest() == later


def test_a_murmuration_stays_over_its_roost_and_is_darkest_where_it_is_densest():
    flock = step(engine("flock", preset="murmuration", boids=6000), 400)
    places = flock.state.birds[:, :2] / flock.world
    assert (np.abs(places - 0.5).max(axis=1) < 0.45).mean() > 0.9
    green = flock.frame(FlockViewport(420, 200)).image >> 8 & 255
    darkness = (1 - green / green.max(axis=1, keepdims=True)).reshape(20, 10, 42, 10).mean(axis=(1, 3))
    counts = np.histogram2d(*places.T[::-1], (20, 42), ((0, 1), (0, 1)))[0]
    assert np.corrcoef(darkness.ravel(), counts.ravel())[0, 1] > 0.85 and darkness.max() > 0.3


def test_a_bird_is_a_triangle_behind_its_place_in_the_colour_of_its_heading():
    flock, viewport = engine("flock", boids=1), FlockViewport(200, 150, zoom=20.0, centre=(100.0, 100.0))
    flock.state.birds[:] = 100, 100, 0
    image = flock.frame(viewport).image & 0xFFFFFF
    assert image[75, 80] == heading_colours(viewport.palette)[0]
    assert image[75, 105] == image[60, 80] == viewport.palette.field


def test_trails_stay_behind_a_bird_and_then_fade():
    flock, viewport = engine("flock", boids=1, speed=1), FlockViewport(1024, 768, trails=True)
    flock.state.birds[:] = 100, 100, 0
    lit = [step(flock).frame(viewport).image[100, 110] & 0xFFFFFF != viewport.palette.field for _ in range(200)]
    assert not lit[3] and lit[30] and not lit[-1]
    assert (flock.frame(replace(viewport, trails=False)).image[100, :280] & 0xFFFFFF == viewport.palette.field).all()
