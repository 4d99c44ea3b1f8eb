"""Makes the golden vectors, from implementations that share no code with the harness."""
