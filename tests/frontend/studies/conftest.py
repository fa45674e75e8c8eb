import pytest
from django.test import Client

from tests.lab import owner, scene_of, study  # noqa: F401


@pytest.fixture
def researcher(owner):  # noqa: F811
    client = Client()
    client.force_login(owner)
    return client
