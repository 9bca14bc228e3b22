"""Correlation, bounds, figures of merit and the objective."""
