"""Scenarios for stalls."""
