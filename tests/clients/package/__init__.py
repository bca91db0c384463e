"""Tests and benchmarks of the ironbloom package, and of the recipe that is built on it."""
