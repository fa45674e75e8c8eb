"""Wiring: settings, URLs, ASGI, the Celery app, the launcher and the commands."""
