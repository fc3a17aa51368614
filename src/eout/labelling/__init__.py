"""Choosing the rows that a person should label, and certifying from their labels: `eout label`."""
