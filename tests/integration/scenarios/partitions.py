"""Scenarios for partitions."""
