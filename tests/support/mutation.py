"""Parts for tests that put odd values in the place of a JSON document's own."""

from dataclasses import astuple

ODD_VALUES = [
    None,
    True,
    -1,
    10**30,
    1e308,
    float("nan"),
    "",
    "\0",
    "\ud83d",
    "../../x",
    "{",
    '{"output": [], "exit_code": "x"}',
    [],
    [None, 1, "a", [{}]],
    {},
    {"type": [], "text": 1, "\ud83d": {}},
]


def places_in(value):
    """Each list or object inside a value, with each of its keys."""
    keys = (
        value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ()
    )
    return [place for key in keys for place in [(value, key), *places_in(value[key])]]


def texts_of(trajectory):
    """A trajectory's content as plain values."""
    calls = [astuple(call) for call in trajectory.calls]
    turns = [astuple(turn) for turn in trajectory.conversation]
    turns += [trajectory.gaps, trajectory.notes]
    return [calls, turns, trajectory.name, trajectory.workspace, trajectory.final_message]
