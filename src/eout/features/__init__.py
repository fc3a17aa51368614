"""From typed columns to numbers, and from rows to folds."""
