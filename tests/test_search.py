import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numba import njit

from lab.search.colony import AntColony, deviations, rank_weights
from lab.search.genetic import Genetic
from lab.search.selection import pick_couples, roulette
from lab.search.settings import SearchSettings
from lab.search.swarm import Pulls, Swarm, next_velocity
from lab.search.variation import breed, splice


def call(helper, *arguments):
    """Inlined helpers can be called only from compiled code."""
    return njit(lambda *values: helper(*values))(*arguments)


def minimise(method, function, rounds, **settings):
    settings = SearchSettings(population=40, **settings)
    optimizer, bests = method(4, settings, np.random.default_rng(0)), []
    for _ in range(rounds):
        proposal = optimizer.ask(settings)
        try:
            while True:
                next(proposal)
        except StopIteration as finished:
            optimizer.tell(finished.value, function(finished.value))
        bests.append(optimizer.state.scores.min())
    return optimizer, bests


def bowl(points):
    return ((points - 0.3) ** 2).sum(axis=1)


@pytest.mark.parametrize(("rounds", "mean"), [(1, 666.2), (2, 749.5), (5, 856.6), (10, 916.2)])
def test_more_tournament_rounds_pick_fitter_parents(rounds, mean):
    couples = np.empty((100_000, 2), np.int64)
    pick_couples(-np.arange(1000.0), rounds, 0, couples)
    assert couples[:, 0].mean() == pytest.approx(mean, abs=3)
    assert (couples[:, 0] != couples[:, 1]).all()


def test_roulette_takes_the_first_running_sum_past_the_spin():
    spin = njit(lambda sums, at: roulette(sums, at))
    assert [spin(np.array([20.0, 50, 100]), at) for at in (0.19, 0.2, 0.5, 0.99)] == [0, 1, 2, 2]


def test_the_worked_splice():
    child = np.empty(10)
    call(splice, np.arange(1.0, 11), np.arange(10.0, 0, -1), 3, 6, child)
    assert child.tolist() == [1, 2, 3, 7, 6, 5, 4, 3, 2, 10]


@given(genes=st.integers(2, 30), seed=st.integers(0, 1000))
def test_crossed_children_swap_a_third_of_their_genes_anywhere(genes, seed):
    members, children = np.array([np.zeros(genes), np.ones(genes)]), np.empty((999, genes))
    breed(members, np.tile([0, 1], (999, 1)), 1.0, 0.1, seed, children)
    assert (children[::2].sum(axis=1) == max(1, genes // 3)).all()
    assert (children[:-1:2] + children[1::2] == 1).all()
    assert children[::2].any(axis=0).all()


def test_mutants_scale_each_gene_by_up_to_the_amount():
    children = np.empty((2000, 3))
    breed(np.array([[2.0, 0, -1]]), np.zeros((2000, 2), np.int64), 0.0, 0.1, 0, children)
    assert children.min(axis=0) == pytest.approx([1.8, 0, -1.1], abs=0.002)
    assert children.max(axis=0) == pytest.approx([2.2, 0, -0.9], abs=0.002)


def test_the_worked_swarm_step():
    pulls = Pulls(0.4, 2.0, 2.0, 2.0)
    assert call(next_velocity, 1.0, 1.0, 2.0, 0.5, 0.5, pulls) == 2
    assert call(next_velocity, -1.5, -1.0, -2.0, 0.25, 0.1, pulls) == pytest.approx(-1.5)


def test_the_worked_colony_odds_and_deviations():
    weights = rank_weights(30, 0.08)
    assert weights[:5] / weights.sum() == pytest.approx([0.285066, 0.261365, 0.201442, 0.130513, 0.071082], abs=1e-6)
    sigma, archive = np.empty(2), np.array([[1.0, 7], [2, 7], [4, 7]])
    for model, expected in enumerate([1.5, 1.125]):
        call(deviations, archive, model, 0.75, sigma)
        assert sigma.tolist() == [expected, 0.1]


@pytest.mark.parametrize("method", [Genetic, Swarm, AntColony])
def test_failed_evaluations_rank_last(method):
    def patchy(points):
        return np.select([points[:, 0] < -0.5, points[:, 1] < -0.5], [np.nan, -np.inf], bowl(points))

    optimizer, _ = minimise(method, patchy, 150)
    assert 0 <= optimizer.state.best_score < 1e-3
    assert np.isfinite(optimizer.mean_score())


def test_only_elitism_keeps_a_generation_from_getting_worse():
    assert (np.diff(minimise(Genetic, bowl, 60, mutation=1, crossover=0, elitism=1)[1]) <= 0).all()
    assert (np.diff(minimise(Genetic, bowl, 60, mutation=1, crossover=0, elitism=0)[1]) > 0).any()
