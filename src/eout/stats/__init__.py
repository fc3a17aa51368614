"""Mergeable moments and the sweep updates that run on them."""
