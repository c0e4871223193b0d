"""The figures of the product in use, as rows, sentences and plots."""
