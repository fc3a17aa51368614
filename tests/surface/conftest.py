# A script, which imports its neighbours by their own names.
collect_ignore = ["store.py"]
