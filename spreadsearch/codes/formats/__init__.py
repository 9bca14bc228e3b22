"""Family files: one module a format, and the rules that they share."""
