"""Code period estimation: simulated signals, recordings, estimators and networks."""
