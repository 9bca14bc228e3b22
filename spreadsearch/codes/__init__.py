"""Code families: shift registers, classical constructions, GNSS signals, and their files."""
