"""From text cells to typed columns of numbers, dates and categories."""
