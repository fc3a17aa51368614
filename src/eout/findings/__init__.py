"""What looks wrong with the data."""
