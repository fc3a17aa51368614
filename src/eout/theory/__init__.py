"""Learning theory that runs."""
