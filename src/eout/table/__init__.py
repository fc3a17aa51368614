"""From a file to text cells to typed columns."""
