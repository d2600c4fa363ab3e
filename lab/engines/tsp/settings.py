from lab.core.settings import Settings, setting

# The ant system keeps three tables of n x n floats: 600 MB at this size.
MAX_CITIES = 5000


class RouteSettings(Settings):
    cities: int = setting(50, "Cities", low=1, high=MAX_CITIES, help="How many cities a random map has")
    population: int = setting(30, "Ants", low=1, high=1000, help="How many ants build a tour in each iteration")
    alpha: float = setting(
        1.0, "Follow trails (α)", low=0, high=5, live=True, help="How strongly pheromone sways an ant's choice"
    )
    beta: float = setting(
        5.0, "Prefer near (β)", low=0, high=15, live=True, help="How strongly a short leg sways an ant's choice"
    )
    evaporation: float = setting(
        0.5, "Evaporation (ρ)", low=0, high=1, live=True, help="The share of pheromone lost in each iteration"
    )
    wander: float = setting(
        0.01, "Wander", low=0, high=1, live=True, folded=True, help="The chance that an ant picks its next city blindly"
    )
    deposit: float = setting(
        500.0,
        "Deposit (Q)",
        low=0.01,
        high=1_000_000,
        live=True,
        folded=True,
        help="Each ant adds this, divided by its tour's length, to every leg of the tour",
    )
    pheromone: float = setting(
        1.0, "First pheromone", low=0.001, high=1000, folded=True, help="The pheromone on every leg at the start"
    )
    aspect: float = setting(1.0, "Map shape", low=1, high=3, folded=True, help="A random map's width over its height")
    solver: str = setting("ants", "Solver", choices={"ants": "ant system"}, folded=True, help="How tours are found")
