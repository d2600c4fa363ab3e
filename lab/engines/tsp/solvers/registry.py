from lab.engines.tsp.solvers import assembling, colonies, genetic, single
from lab.engines.tsp.solvers.base import Solver

KINDS: dict[str, type[Solver]] = {
    "auto": assembling.Automatic,
    "eax": assembling.Assembly,
    "lk": single.LinKernighan,
    "oropt": single.OrOpt,
    "2opt": single.TwoOpt,
    "mmas": colonies.MaxMin,
    "ants": colonies.AntSystem,
    "nnx": genetic.ByNearest,
    "gex": genetic.ByEdges,
    "mix": genetic.Mix,
    "splice": genetic.Splice,
    "ox": genetic.Order,
    "nearest": single.Nearest,
    "greedy": single.Greedy,
    "random": single.RandomTours,
}
