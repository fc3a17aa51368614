"""What is measured on test rows, one file for each measure, and how each is bounded."""
