"""Works round the grammar's ending a here-document at any line that starts with its delimiter."""

from classifiers.patterns import regex

MASK = "\ue000"
"""A private-use character, to be taken out of whatever text is read from the tree."""
_OPENER = regex(r"""(?<!<)<<(-?)[ \t]*\\?(["']?)([A-Za-z_][\w-]*)\2""")


def mask_false_ends(text: str) -> str:
    """Puts MASK before the delimiter in each line of a body that only looks like its end."""
    if "<<" not in text:
        return text
    lines = text.split("\n")
    delimiter, indent = "", ""
    look_alikes: list[int] = []
    for number, line in enumerate(lines):
        if not delimiter:
            if opener := _OPENER.search(line):
                delimiter, indent, look_alikes = opener[3], "\t" if opener[1] else "", []
        elif line.lstrip(indent) == delimiter:
            # Only now is it certain that this was a body, and no shift or quoted text.
            for one in look_alikes:
                lines[one] = lines[one].replace(delimiter, MASK + delimiter, 1)
            delimiter = ""
        elif line.lstrip().startswith(delimiter):
            look_alikes.append(number)
    return "\n".join(lines)
