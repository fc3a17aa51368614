"""From plain results to matplotlib figures."""
