"""The only layer that sees both the development rows and the hold-out."""
