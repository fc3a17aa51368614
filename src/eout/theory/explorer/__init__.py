"""The interactive page of `eout theory explore`."""
