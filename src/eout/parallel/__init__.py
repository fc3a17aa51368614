"""Running independent tasks in this thread, on several threads or on a Dask cluster."""
