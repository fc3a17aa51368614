from tests.export.databases import dialect  # noqa: F401
