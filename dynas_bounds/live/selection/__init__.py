"""Choosing the second solver from the trajectory of the first."""
