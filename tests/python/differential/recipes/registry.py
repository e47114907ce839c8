"""The lists of recipes, in which each stands as often as it should be chosen."""

RECIPES = {False: [], True: []}  # By whether the graph has weights.


def recipe(share, weighted=None):
    """`weighted` is its share in graphs with weights, if that is another."""

    def register(function):
        RECIPES[False].extend([function] * share)
        RECIPES[True].extend([function] * (share if weighted is None else weighted))
        return function

    return register


def grow(g, steps):
    """Applies random recipes, and gives the values that they add."""
    recipes = RECIPES[g.root.has_weights]
    return [value for _ in range(steps) for value in g.step(g.random.choice(recipes))]
