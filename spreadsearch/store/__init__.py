"""Parquet tables, commits, checkpoints and leaderboards."""
