"""The Celery app. Live labelling has the `live` queue to itself; reports and training go to `background`."""

from urllib.parse import unquote

from celery import Celery
from django.conf import settings

_URL = (
    unquote(settings.REDIS_URL).replace("unix", "redis+socket", 1)
    if settings.REDIS_URL.startswith("unix:")
    else settings.REDIS_URL
)

app = Celery("sketchweb", broker=_URL, backend=_URL, include=["scenes.tasks"])
app.conf.update(
    task_default_queue="live",
    task_ignore_result=True,
    result_expires=60,
    broker_connection_max_retries=None,
    worker_prefetch_multiplier=1,
    worker_enable_remote_control=False,
    worker_hijack_root_logger=False,
    CELERY_DB_REUSE_MAX=10_000,  # otherwise every task opens its own database connection
)
app.autodiscover_tasks()
app.set_default()
