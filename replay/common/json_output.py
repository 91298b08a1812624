"""What all JSON output has in common."""

import json

SCHEMA = 1


def dumps(document: object) -> str:
    # ASCII only: names that are not UTF-8 and terminal controls both come out as escapes.
    return json.dumps(document, indent=2, allow_nan=False)
