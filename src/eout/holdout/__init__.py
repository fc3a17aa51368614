"""The split, and the certificate that the held-out rows give."""
