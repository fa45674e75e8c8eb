"""A study's data as files that can be published as they are. `docs/export.md` describes each file."""

from studies.export.contents import PICTURES, Export
from studies.export.packing import as_zip, asynchronously, write_folder, zip_apart
from studies.export.recruitment import recruitment_csv

__all__ = ["PICTURES", "Export", "as_zip", "asynchronously", "recruitment_csv", "write_folder", "zip_apart"]
