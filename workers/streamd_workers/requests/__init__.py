"""What servers ask of a worker: stills, video, evidence and embeddings."""
