"""The author's rules, as plainly as they can be written."""

import math

AROUND = ((-1, 0), (1, 0), (0, -1), (0, 1), (-1, -1), (1, 1), (-1, 1), (1, -1))


def grow(dna, cycles):
    """The leafiness of each living cell, by row and column."""
    leaf = {(65, 25): 1.0, (66, 25): 0.5, (67, 25): 0.0}
    energy, food = dict.fromkeys(leaf, 1.0), dict.fromkeys(leaf, 1.0)

    def most(row, column):
        return max(energy.get((row, column + across), 0) for across in (-1, 0, 1))

    def distance(row, column, template):
        crowding = 0.0
        for down, across in sorted(AROUND):
            crowding += leaf.get((row + down, column + across), 0)
        seen, total = (0, (sun if row < 67 else water)[row, column], crowding / 8, food.get((row, column), 0)), 0.0
        for value, gene in zip(seen, dna[4 * template : 4 * template + 4], strict=True):
            total += (value - gene) * (value - gene)
        return math.sqrt(total)

    for cycle in range(cycles):
        sun, water, roots, leaves = {}, {}, 0.0, 0.0
        rows, columns = range(64 - cycle, 69 + cycle), range(max(24 - cycle, 0), min(27 + cycle, 50))
        beam, flow = dict.fromkeys(columns, 1.0), dict.fromkeys(columns, 1.0)
        for at in ((row, column) for row in rows for column in columns):
            sun[at] = beam[at[1]] * (at[0] <= 67)
            if at in leaf:
                energy[at] = max(0.1, sun[at] * leaf[at], most(at[0] - 1, at[1]) * (1 - leaf[at]))
                beam[at[1]] *= 0.1 * leaf[at]
        for at in ((row, column) for row in reversed(rows) for column in columns):
            water[at] = flow[at[1]] * (at[0] >= 66)
            if at in leaf:
                food[at] = max(0.1, water[at] * leaf[at], most(at[0] + 1, at[1]) * (1 - leaf[at]))
                flow[at[1]] *= 0.1
                roots, leaves = (roots + food[at], leaves) if at[0] >= 67 else (roots, leaves + leaf[at])
        marked = set()
        for row, column in sorted(leaf):
            near = [(row + down, column + across) for down, across in AROUND]
            if row < 67 and distance(row, column, 0) < distance(row, column, 1):
                leaf[row, column] *= 0.8
            is_fed = min(energy[row, column], food[row, column]) > 0.25
            if is_fed if row < 67 else sum(at in leaf for at in near) < 4:
                near = [
                    at for at in near if at in sun and (roots / leaves > 0.5 if at[0] < 67 else roots / leaves < 0.5)
                ]
                likeness = {at: min(distance(*at, 2), distance(*at, 3)) for at in near}
                marked.update(sorted((at for at in near if 0 < likeness[at] <= 0.9), key=likeness.get)[:1])
        for at in marked:
            leaf[at], energy[at], food[at] = float(at[0] < 67), 1.0, 1.0
    return leaf
