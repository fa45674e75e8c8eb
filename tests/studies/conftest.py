from tests.lab import owner, study  # noqa: F401
