"""One module a recipe, each with a `fit(cases, run)` and an entry in `table.RECIPES`."""
