"""From plain results to pictures: matplotlib figures for the theory, SVG for the report."""
