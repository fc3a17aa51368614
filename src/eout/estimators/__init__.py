"""The learners and searches as scikit-learn estimators."""
