"""The scikit-learn faces of the learners and searches."""
