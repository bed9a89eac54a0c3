"""Turns result rows into tables and a plot."""
