"""Choice of columns and of model, by cross-validation."""
