"""What a log's git commands say about the repository at the start."""

import re
from dataclasses import dataclass, field

from classifiers.commands import SimpleCommand, git_only_reads, git_subcommand, parse_commands
from classifiers.facts import Step
from snapshot.git import Commit
from snapshot.paths import Layout
from snapshot.wording import words

_ID = "[0-9a-f]{7,64}"
_MOVES_HEAD = words("commit checkout switch pull merge rebase reset revert cherry-pick am")
_BRANCH = re.compile(
    rf"^On branch (\S+)$|^## (\S+?)\.\.\.|^\[(\S+) {_ID}\] |^ +{_ID}\.\.{_ID} +(\S+) -> \4$", re.M
)
_SWITCHED = re.compile(r"^Switched to ", re.M)
_PLAIN_LOG = re.compile(r"-n?\d*|\d+|HEAD|--(?:oneline|decorate|stat|short|graph|max-count=\d+)")


@dataclass
class GitClues:
    head: str = ""
    """A revision, as the log printed it before anything moved HEAD."""
    branch: str = ""
    """The one that git named before anything switched to another."""
    first_subject: str = ""
    """Of the agent's first commit, if nothing had moved HEAD before it."""
    commit_commands: list[str] = field(default_factory=list)
    made_repository: bool = False
    used_repository: bool = False
    made_refs: set[str] = field(default_factory=set)
    deleted_refs: dict[str, str] = field(default_factory=dict)
    dropped_stashes: list[str] = field(default_factory=list)
    first_status: int | None = None
    """The first step that printed the status of the whole work tree."""
    _has_moved: bool = False
    _has_stashed: bool = False
    _has_switched: bool = False

    def has_made(self, commit: Commit) -> bool:
        return any(commit.subject in typed for typed in self.commit_commands)

    def read(self, step: Step, layout: Layout) -> None:
        if step.kind != "shell" or step.fidelity == "denied" or "git" not in step.command:
            return
        output = step.logged_output or ""
        self.made_repository |= (
            f"Initialized empty Git repository in {layout.workspace}/.git" in output
        )
        for command in parse_commands(step.command):
            folder = layout.key(command.directory, step.cwd)
            is_ours = not folder.startswith("/") and "-C" not in command.arguments[:2]
            if is_ours and (sub := git_subcommand(command)):
                self._read_command(sub, git_only_reads(command), output, step)
        for kind, name, id in re.findall(
            rf"^Deleted (branch|tag) '?(\S+?)'? \(was ({_ID})", output, re.M
        ):
            ref = f"refs/{'heads' if kind == 'branch' else 'tags'}/{name}"
            if ref not in self.made_refs:
                self.deleted_refs.setdefault(ref, id)
        if not self._has_stashed:
            self.dropped_stashes += re.findall(rf"^Dropped \S+ \(({_ID})\)", output, re.M)

    def _read_command(self, sub: SimpleCommand, only_reads: bool, output: str, step: Step) -> None:
        program, operands = sub.program, sub.operands(("-m",))
        is_answer = program in ("status", "log") and step.logged_exit_code == 0
        self.used_repository |= is_answer and "not a git repository" not in output
        if program == "status" and not operands:
            self.first_status = self.first_status or step.index
        if not self._has_moved and not self.head:
            self._look_for_head(sub, output)
        self._has_switched |= program in ("checkout", "switch") and "--" not in sub.arguments
        if not self._has_switched and not self.branch and program in ("status", "commit", "push"):
            named = _BRANCH.search(output) if not _SWITCHED.search(output) else None
            self.branch = "".join(named.groups("")) if named else ""
        if only_reads:
            return
        if program == "commit":
            self.commit_commands.append(step.command)
        branches = sub.values("-b", "-c") if program in ("checkout", "switch", "worktree") else []
        self._has_moved |= program in _MOVES_HEAD and not (branches and len(operands) < 2)
        self._has_stashed |= program == "stash" and operands[:1] in ([], ["push"], ["save"])
        if "already exists" not in output:
            if program in ("branch", "tag") and not sub.has_option("dDmMfu", "--delete"):
                folder = "heads" if program == "branch" else "tags"
                self.made_refs.update(f"refs/{folder}/{name}" for name in operands[:1])
            self.made_refs.update(f"refs/heads/{name}" for name in branches)

    def _look_for_head(self, sub: SimpleCommand, output: str) -> None:
        if sub.program == "commit" and not sub.has_option("", "--amend"):
            if made := re.search(rf"^\[.+ ({_ID})\] ", output, re.M):
                self.head = made[1] + "^"
            messages = sub.values("-m", "-am", "--message")
            self.first_subject = messages[0].partition("\n")[0] if messages else ""
        elif sub.program in ("log", "rev-parse") and all(map(_PLAIN_LOG.fullmatch, sub.arguments)):
            shown = re.search(rf"^(?:\* )?(?:commit )?({_ID})(?: |$)", output, re.M)
            self.head = shown[1] if shown else ""
