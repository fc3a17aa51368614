"""Fitting algorithms on plain arrays, shared by the learners and the estimators."""
