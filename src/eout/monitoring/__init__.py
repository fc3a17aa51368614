"""`eout monitor`: a record of a model in production, with alarms on its error and on drift."""
