"""The search methods, one file each, and the loop that drives them."""
