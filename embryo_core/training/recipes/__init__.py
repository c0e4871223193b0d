"""One module a recipe, each with a `fit(cases, run)`."""
