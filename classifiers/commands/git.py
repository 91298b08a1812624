"""Git command lines."""

from dataclasses import replace

from classifiers.commands.command import SimpleCommand
from classifiers.data import Terms

_VALUED = ("-C", "-c", "--git-dir", "--work-tree", "--namespace")
_ALWAYS_READ = Terms("programs.git_only_reads")
_READING_MODES = Terms("programs.git_reading_modes")
_REF_FILTERS = ("--contains", "--no-contains", "--merged", "--no-merged", "--points-at")
_REF_EDITS = ("--delete", "--move", "--copy", "--set-upstream-to", "--unset-upstream")
_CONFIG_EDITS = ("--unset", "--unset-all", "--remove-section", "--rename-section", "--edit")


def git_subcommand(command: SimpleCommand) -> SimpleCommand | None:
    """`git -C x push -f` as the command `push -f`; None for anything but a git sub-command."""
    if command.program != "git":
        return None
    argv, at = command.argv, 1
    while at < len(argv) and argv[at].startswith("-"):
        at += 2 if argv[at] in _VALUED else 1
    return replace(command, argv=argv[at:]) if argv[at:] else None


def git_saves_changes(sub: SimpleCommand) -> bool:
    """Whether it commits or stashes uncommitted changes, or writes them to a patch."""
    if sub.program == "stash":
        return next(iter(sub.operands()), "") not in ("list", "show", "pop", "apply", "drop")
    is_written = any(redirect.writes for redirect in sub.redirects)
    return sub.program == "commit" or (sub.program == "diff" and is_written)


def git_only_reads(command: SimpleCommand) -> bool:
    sub = git_subcommand(command)
    if sub is None:
        return True
    settings = replace(command, argv=command.argv[: -len(sub.argv)]).values("-c")
    if any(not name.startswith(("color.", "core.quote", "safe.")) for name in settings):
        return False  # a setting can name a program to run
    if sub.has_option("", "--output", "--ext-diff", "--open-files-in-pager", "--upload-pack"):
        return False
    if sub.program in _READING_MODES.fields:
        bare_stash = sub.program == "stash" and sub.arguments[:1] not in (("list",), ("show",))
        return not bare_stash and next(iter(sub.operands()), "") in _READING_MODES[sub.program]
    return sub.program in _ALWAYS_READ or _reads_in_this_form(sub)


def _reads_in_this_form(sub: SimpleCommand) -> bool:
    operands = sub.operands(("--sort", "--format", "--file", "--type"))
    match sub.program:
        case "branch" | "tag":
            edits = sub.has_option("dDmMcCuf", *_REF_EDITS, "--edit-description")
            return not edits and (not operands or sub.has_option("l", "--list", *_REF_FILTERS))
        case "config":
            if sub.has_option("e", *_CONFIG_EDITS) or operands[:1] == ["edit"]:
                return False
            asks = sub.has_option("", "--get", "--get-all", "--get-regexp")
            return asks or len(operands) < 2 or operands[0] in ("get", "list")
        case "reflog":
            return not {"expire", "delete", "drop"} & set(operands)
        case "symbolic-ref":
            return len(operands) == 1 and not sub.has_option("d", "--delete")
        case "clean" | "add" | "rm" | "mv" | "push" | "prune":
            return sub.has_option("", "--dry-run") or (
                sub.has_option("n") and not sub.values("-e", "-o")
            )
        case "apply":
            return sub.has_option("", "--check", "--stat") and not sub.has_option("", "--apply")
        case "fsck":
            return not sub.has_option("", "--lost-found")
        case "hash-object":
            return not sub.has_option("w")
    return False
