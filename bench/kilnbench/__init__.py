"""Measures kiln and its peers by one method."""
