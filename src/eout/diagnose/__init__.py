"""What would improve the model, judged on development rows."""
