"""What lets a tabular agent play in an environment that is not ours: numbers for its observations and actions."""
