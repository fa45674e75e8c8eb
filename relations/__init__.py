"""The relation graph: extraction, its tables, and the context algorithms over arrays."""
