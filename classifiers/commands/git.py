"""Git command lines."""

from dataclasses import replace

from classifiers.commands.command import SimpleCommand
from snapshot.wording import words

_VALUED = ("-C", "-c", "--git-dir", "--work-tree", "--namespace")
_ALWAYS_READ = words(
    "annotate blame cat-file check-attr check-ignore check-ref-format cherry count-objects "
    "describe diff diff-files diff-index diff-tree for-each-ref grep help log ls-files ls-remote "
    "ls-tree merge-base name-rev range-diff rev-list rev-parse shortlog show show-branch show-ref "
    "status var verify-commit verify-pack verify-tag version whatchanged"
)
# The first operands with which a sub-command only reads; "" stands for none.
_READING_MODES = {
    "bisect": ("log",),
    "lfs": ("ls-files", "status", "env", "version"),
    "notes": ("", "list", "show"),
    "remote": ("", "show", "get-url"),
    "sparse-checkout": ("list",),
    "stash": ("list", "show"),
    "submodule": ("", "status", "summary"),
    "worktree": ("list",),
}
_REF_FILTERS = ("--contains", "--no-contains", "--merged", "--no-merged", "--points-at")
_REF_EDITS = ("--delete", "--move", "--copy", "--set-upstream-to", "--unset-upstream")
_CONFIG_EDITS = ("--unset", "--unset-all", "--remove-section", "--rename-section", "--edit")


def git_subcommand(command: SimpleCommand) -> SimpleCommand | None:
    """`git -C x push -f` as the command `push -f`; None for anything but a git sub-command."""
    if command.program != "git":
        return None
    rest = list(command.arguments)
    while rest and rest[0].startswith("-"):
        del rest[: 2 if rest[0] in _VALUED else 1]
    return replace(command, argv=tuple(rest)) if rest else None


def git_only_reads(command: SimpleCommand) -> bool:
    sub = git_subcommand(command)
    if sub is None:
        return True
    settings = replace(command, argv=command.argv[: -len(sub.argv)]).values("-c")
    if any(not name.startswith(("color.", "core.quote", "safe.")) for name in settings):
        return False  # a setting can name a program to run
    if sub.has_option("", "--output", "--ext-diff", "--open-files-in-pager", "--upload-pack"):
        return False
    if sub.program in _READING_MODES:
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
