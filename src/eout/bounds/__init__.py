"""Finite-sample limits and tests, as functions of counts and losses."""
