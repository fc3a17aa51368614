"""Results as a few lines of text, with the answer first."""
