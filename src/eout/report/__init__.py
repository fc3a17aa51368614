"""Results in words and pictures, for the terminal and for the HTML report."""
