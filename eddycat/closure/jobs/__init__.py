"""One module for each `closure` command: from a catalog to the numerics, and back."""
