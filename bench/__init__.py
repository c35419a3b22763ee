"""Runs cubit beside DuckDB and ClickHouse, checks their answers and prints the ratios."""
