from tests.lab import owner, scene_of, study  # noqa: F401
