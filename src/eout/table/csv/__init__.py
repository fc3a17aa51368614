"""Delimited text: finding its dialect, reading it and writing it."""
