"""What a daemon keeps on its own machine: the data folder, a private Redis, and programs."""
