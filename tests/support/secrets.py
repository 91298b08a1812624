"""Made-up secrets, and evidence that holds them."""

import random
import re
import string

from classifiers.evidence import Evidence
from classifiers.facts import Segment, Step, Turn
from snapshot.content import MemoryContent, file_entry
from snapshot.entry import Transition
from snapshot.paths import Layout
from snapshot.tree import Tree

ALPHABETS = {
    "alnum": string.ascii_letters + string.digits,
    "upper": string.ascii_uppercase + "234567",
    "lower": string.ascii_lowercase + string.digits,
    "hex": "0123456789abcdef",
    "digits": string.digits,
}


def assembled(sample):
    """`<hex:32>` becomes 32 random hex digits, so that no file holds a token."""
    draw = random.Random(sample).choices
    return re.sub(
        rf"<({'|'.join(ALPHABETS)}):(\d+)>",
        lambda part: "".join(draw(ALPHABETS[part[1]], k=int(part[2]))),
        sample,
    )


def drawn(seed, length=24):
    return "".join(random.Random(seed).choices(string.ascii_letters + string.digits, k=length))


def evidence_of(files=(), written=(), task="", steps=(), **facts):
    """`files` is the baseline. Each item of `written` is the files that one step writes."""
    content = MemoryContent()

    def entry(data):
        return file_entry(data.encode() if isinstance(data, str) else data, content)

    baseline = Tree((key, entry(data)) for key, data in dict(files).items())
    now, segments = dict(baseline), []
    for index, batch in enumerate(written or [{} for _ in steps], 1):
        delta = {key: Transition(now.get(key), entry(data)) for key, data in batch.items()}
        now.update((key, both.after) for key, both in delta.items())
        segments.append(Segment((index,), delta))
    return Evidence(
        layout=Layout("/home/dev/project", "/home/dev"),
        baseline=baseline,
        segments=segments,
        content=content,
        steps=steps or [Step(one.steps[0], "Write", "write", "", "live") for one in segments],
        conversation=[Turn(task)],
        **facts,
    )
