"""Certifying predictions that were made elsewhere, or a saved model: `eout certify`."""
