"""Pictures and phrases as embeddings, and the probability that a picture shows a phrase."""
