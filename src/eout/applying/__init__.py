"""Applying a model to the rows of a source, for `fit`, `predict` and `certify`."""
