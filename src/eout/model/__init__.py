"""The trained model: its predictors, its decision rule, its reasons and its file."""
