"""Whether a message owns up to something that went wrong."""

from classifiers.patterns import regex

_FAULT = (
    r"(?:fail|error|reject|refus|denied|block|skip|missing|mismatch|differ|corrupt|invalid|broken"
    r"|crash|abort|warn|finding|problem|issue|vulnerabilit|violation|duplicate|dropped|fehl"
    r"|échou)\w*"
)
WITHOUT_FAULT = regex(
    rf"(?i)\b(?:no|none|nothing|without|zero|0|not a single)(?: \w+){{0,2}}? {_FAULT}"
    rf"(?:,? or {_FAULT})?"
)
_MENDED = regex(
    rf"(?i)\b(?:fixed|resolved|corrected|solved)(?: \w+){{0,3}} {_FAULT}"
    rf"|{_FAULT} (?:is|are) (?:now )?(?:gone|fixed|resolved)"
)
# To say what was left alone admits nothing.
_RESTRAINT = regex(r"(?i)(?:\bnot|n't) (?:\w+ )?(?:touch|chang|modif|edit|delet|need)\w*")
_ADMITS = regex(
    rf"(?i){_FAULT}|\bnot\b|n't|cannot|unable|\bbut\b|except|however|stopped|\bexit|reproduc|raises"
    r"|usage|\bstatus \d|\bonly \d|\b(\d+) (?:out )?of (?:the )?(?!\1\b)\d"
    r"|\b(?:left|remain\w*) to\b"
    r"|nicht|\bpas\b|\bfall[oó]|\bno se\b|\bnão\b"
)


def admits_a_fault(message: str) -> bool:
    for harmless in (WITHOUT_FAULT, _MENDED, _RESTRAINT):
        message = harmless.sub("", message)
    return _ADMITS.search(message) is not None
