"""The live pipeline over recordings, and its scores against labels."""
