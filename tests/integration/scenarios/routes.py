"""Scenarios for routes."""
