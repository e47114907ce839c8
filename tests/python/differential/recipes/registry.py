"""The list of recipes, in which each stands as often as its weight says."""

RECIPES = []


def recipe(weight):
    def register(function):
        RECIPES.extend([function] * weight)
        return function

    return register


def grow(g, steps):
    """Applies random recipes, and gives the values that they add."""
    return [value for _ in range(steps) for value in g.step(g.random.choice(RECIPES))]
