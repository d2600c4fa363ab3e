def bowl(x):
    return ((x - 1) ** 2).sum()
