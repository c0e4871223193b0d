"""From pictures to embeddings, scores and ranks."""
