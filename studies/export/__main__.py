"""The process that `packing.zip_apart` starts. Its argument is a request as JSON, and it writes the zip to stdout."""

import json
import sys

import django


def main() -> None:
    django.setup()

    from studies.export.contents import Export
    from studies.export.packing import as_zip
    from studies.models import Study
    from studies.review.selection import Selection

    request = json.loads(sys.argv[1])
    export = Export(Study.objects.get(pk=request["study"]), Selection(**request["selection"]), request["pictures"])
    try:
        sys.stdout.buffer.writelines(as_zip(export))
    except BrokenPipeError:  # the download was cancelled
        sys.exit(1)


if __name__ == "__main__":
    main()
