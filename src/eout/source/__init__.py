"""A table as a source of rows, whether it is loaded or streamed from its files."""
