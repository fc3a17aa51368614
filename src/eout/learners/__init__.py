"""One file for each way to learn a predictor from folds."""
