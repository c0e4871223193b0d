"""From embeddings to scores, ranks and explanations."""
