"""The frozen predictor, its file and its SQL."""
