"""A pytest plugin that gives the run its own data folder before Django reads its settings."""

import os
import tempfile

for name in list(os.environ):
    if name.startswith("SKETCHWEB_") or name in ("DATABASE_URL", "REDIS_URL"):
        del os.environ[name]

folder = tempfile.TemporaryDirectory(prefix="sketchweb-test-")
os.environ.update(
    SKETCHWEB_DATA_DIR=folder.name,
    SKETCHWEB_SECRET_KEY=os.urandom(32).hex(),
    DJANGO_SETTINGS_MODULE="sketchweb.settings",
    DJANGO_ALLOW_ASYNC_UNSAFE="1",  # Playwright keeps an event loop in the tests' thread
    OPENBLAS_NUM_THREADS="1",
)


def pytest_unconfigure():
    folder.cleanup()
