"""The report on families, for a design review: a file for each kind of section."""
