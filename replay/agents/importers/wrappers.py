"""The user's own words, without what clients and benchmark harnesses put around them."""

import re

_CLIENT_TAGS = re.compile(
    r"<(system[-_]reminder|local-command-\w+|command-(?:message|contents)|bash-(?:input|std\w+)"
    r"|task-notification|teammate-message|user-prompt-submit-hook|ide_\w+|environment_details"
    r"|(?:environment|session|hook|goal|codex_internal)_context|\w+_instructions|turn_aborted"
    r"|user_(?:shell_command|action)|subagent_notification|recommended_plugins|skill"
    r"|state_snapshot|uploaded_files|EXTRA_INFO|hook_prompt|heartbeat|system_notification"
    r"|(?:cross-session|agent)-message|scheduled-task)(?: [^<>]{0,500})?>"
)
_CLIENT_TEXT = re.compile(
    r"\[Request interrupted by user|Caveat: The messages below were generated"
    r"|# AGENTS\.md instructions"
    r"|This session is being continued from a previous|Another language model started to solve"
    r"|You were originally given instructions from a user"
    r"|</?image\b[^<>]*>\Z|System: Please continue"
    r"|Warning: (apply_patch was requested|The maximum number of unified exec)|Warmup\Z"
    r"|This is the Gemini CLI\. We are setting up|Please continue working on the task on whatever"
    r"|# (task_progress|TODO LIST UPDATE)|The user has provided feedback on the results"
    r"|\[(ERROR\] You did not use a tool|TASK RESUMPTION\])|Please proceed to the next step using"
    r"|Stop hook feedback:|Continue from where you left off\.\Z|<<autonomous-loop|<tick>"
    r"|Previous response had (parsing errors|warnings)|Here are the answers the other agent"
    r"|You are picking up work from a previous AI agent|Continue if you have next steps"
    r"|Briefly inform the user about the task result|Tool loaded\.\Z"
    r"|(Read the output file to retrieve the result|Full transcript available at): \S+\Z"
)
_TEMPLATES = (
    ("<pr_description>", "</pr_description>"),
    ("<issue_description>", "</issue_description>"),
    ("Here's the issue text:\nISSUE:\n", "\nINSTRUCTIONS:\n"),
    ("\nTask Description:\n", "\nCurrent terminal state:"),
    ("Please solve this issue: ", "\n\nYou can execute bash commands"),
    ("\n# Problem Statement\n", "\nIMPORTANT: You should ONLY interact"),
)
_OWN_WORDS = re.compile(r"<(task|feedback|user_message|user_query|answer)>(.*)</\1>", re.S)


def user_words(*parts: str) -> str:
    """What a person typed in a message of several text parts."""
    return "\n".join(filter(None, map(_part_words, parts)))


def task_in_template(text: str) -> str:
    """The task inside the prompt of a well-known harness; any other text as it is."""
    for opening, closing in _TEMPLATES:
        task, closed, _ = text.partition(opening)[2].rpartition(closing)
        if closed:
            return task.strip().removeprefix("Consider the following PR description:").strip()
    return text


def tagged(text: str, tag: str) -> str:
    inside, closed, _ = text.partition(f"<{tag}>")[2].partition(f"</{tag}>")
    return inside if closed else ""


def _part_words(part: str) -> str:
    text = _without_client_tags(part).strip()
    if _CLIENT_TEXT.match(text):
        return ""
    if text.startswith("<command-"):
        # A slash command with no arguments says nothing about the task.
        arguments = tagged(text, "command-args").strip()
        return f"{tagged(text, 'command-name')} {arguments}" if arguments else ""
    if match := _OWN_WORDS.fullmatch(text):
        return match[2].strip()
    if text.startswith(("# Context from my IDE", "# Files mentioned by the user")):
        return text.rpartition("## My request for Codex:")[2].strip()
    return text


def _without_client_tags(text: str) -> str:
    kept = []
    position = 0
    while (tag := _CLIENT_TAGS.search(text, position)) and (
        end := text.find(f"</{tag[1]}>", tag.end())
    ) >= 0:
        kept.append(text[position : tag.start()])
        position = end + len(f"</{tag[1]}>")
    return "".join(kept) + text[position:]
