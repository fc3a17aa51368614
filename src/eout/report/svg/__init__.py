"""The report's charts, written directly as SVG."""
