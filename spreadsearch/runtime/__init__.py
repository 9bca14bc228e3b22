"""Job files, actors, scheduling and Tune. The only importer of Ray."""
