"""The ops in NumPy, one module for each family. A module's `vectors()` becomes one file."""
