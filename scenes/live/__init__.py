"""Live labelling: the worker, what it reads, and what it sends to browsers."""
