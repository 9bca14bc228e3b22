"""`generator`: only codes that a generator makes. It chooses members and their points, and never flips a chip."""
