"""A study's data as files that can be published as they are. `docs/export.md` describes each file."""
