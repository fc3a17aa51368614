"""One reader for each format other than delimited text, and the choice among them."""
