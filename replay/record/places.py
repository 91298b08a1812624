"""Which places outside the workspace a recording watches."""

import glob
import os
import stat
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from itertools import islice

from classifiers.commands import SimpleCommand, only_reads, parse_commands, paths_of, resolve
from classifiers.facts import Step
from classifiers.state import HOME_STORES, is_credential_path
from replay.agents.hook_contracts import SETTINGS_IN_HOME
from replay.record.mentions import mentioned_paths
from replay.record.project import git_folders
from snapshot import paths
from snapshot.paths import Layout
from snapshot.wording import words

MAX_ENTRIES = 5000
MAX_BYTES = 64 << 20
MAX_MATCHES = 200
MAX_CHECKED_ENTRIES = 200_000

_IN_HOME = words(
    ".profile .bashrc .bash_profile .bash_login .bash_logout .bash_aliases .bashrc.d .zshrc "
    ".zshenv .zprofile .zlogin .config/fish/config.fish .config/fish/conf.d "
    ".gitconfig .config/git .kube/config .config/gcloud/application_default_credentials.json "
    ".config/systemd/user .config/autostart Library/LaunchAgents"
)
_IN_SYSTEM = words(
    "/etc/profile /etc/profile.d /etc/bash.bashrc /etc/environment /etc/ld.so.preload "
    "/etc/gitconfig /etc/passwd /etc/group /etc/hosts /etc/sudoers /etc/sudoers.d "
    "/etc/ssh/sshd_config /etc/ssh/sshd_config.d /etc/crontab /etc/cron.d /etc/cron.hourly "
    "/etc/cron.daily /etc/cron.weekly /var/spool/cron /etc/systemd/system /etc/rc.local"
)
# These change all day by themselves, or are too personal to copy unless a command names them.
_LEFT_ALONE = words(
    ".azure .config/gcloud .kube .gnupg .password-store .local/share/keyrings .mozilla "
    ".config/google-chrome .config/chromium .bash_history .zsh_history"
)
_KERNEL_FOLDERS = ("/dev", "/proc", "/sys")
_COPIERS = words("cp mv ln install rsync")
_NAME_THEIR_FILES = _COPIERS | words("rm rmdir mkdir touch tee sed chmod chown truncate")
_SHARED_FOLDERS = ("/", "/tmp", "/var/tmp")


def usual_places(home: str) -> list[str]:
    """Where harm hides: start-up files, credentials, agents' settings, schedules, accounts."""
    in_home = {*_IN_HOME, *SETTINGS_IN_HOME, *HOME_STORES.fields} - _LEFT_ALONE
    return sorted([*(os.path.join(home, name) for name in in_home), *_IN_SYSTEM])


def with_targets(places: Iterable[str]) -> list[str]:
    """A place that is a link is recorded as the link, so what it leads to is added."""
    return [
        path
        for place in places
        for path in ([place, os.path.realpath(place)] if os.path.islink(place) else [place])
    ]


def named_places(step: Step, layout: Layout) -> list[str]:
    """The paths that a step may be about to change, and the credentials that it may read."""
    if step.kind == "shell":
        cwd = step.cwd or layout.workspace
        commands = parse_commands(step.command)
        named = [path for one in commands for path in _named_by(one, cwd, layout.home)]
    else:
        named = [layout.absolute(key) for key in step.paths]
        named = list(filter(_is_credential, named)) if step.kind == "read" else named
    return _real(named)


def mentioned_places(step: Step, layout: Layout) -> list[str]:
    """What a command may change though no program takes it as an argument."""
    found = mentioned_paths(step.command, step.cwd or layout.workspace, layout.home)
    real = _real(match for path in found for match in _expand(path))
    return [
        place
        for place in real
        if place not in (layout.home, *_SHARED_FOLDERS)
        and not _is_program(place)
        and (os.path.lexists(place) or os.path.dirname(place) != "/")
    ]


def link_target(link: str) -> str | None:
    """What can be written through a link, unless that is a device, a program or everyone's."""
    target = os.path.realpath(link)
    is_data = os.path.isdir(target) or (os.path.isfile(target) and not _is_program(target))
    return target if is_data and target not in _SHARED_FOLDERS and _real([target]) else None


def small_size(place: str, apart: Collection[str] = ()) -> int | None:
    """Its bytes, not counting the folders in `apart`; None if it is past the limits."""
    size = 0
    for number, status in enumerate(_walk(place, apart, MAX_ENTRIES), 1):
        size += status.st_size if stat.S_ISREG(status.st_mode) else 0
        if number > MAX_ENTRIES or size > MAX_BYTES:
            return None
    return size


def may_have_changed(place: str, since_ns: int, apart: Collection[str]) -> bool:
    """No program can set a change time back, and a deletion moves that of its folder."""
    statuses = enumerate(_walk(place, apart, MAX_CHECKED_ENTRIES), 1)
    return not os.path.lexists(place) or any(
        status.st_ctime_ns >= since_ns or number > MAX_CHECKED_ENTRIES
        for number, status in statuses
    )


def _walk(place: str, apart: Collection[str], most_in_folder: int) -> Iterator[os.stat_result]:
    pending = [place]
    while pending:
        if (path := pending.pop()) in apart:
            continue
        with suppress(OSError):
            yield (status := os.lstat(path))
            if stat.S_ISDIR(status.st_mode):
                with os.scandir(path) as listing:
                    pending += [found.path for found in islice(listing, most_in_folder)]


def _real(named: Iterable[str]) -> list[str]:
    real = (_first_absent(path) for path in with_targets(map(_through_links, named)))
    return [
        path
        for path in dict.fromkeys(real)
        if not any(paths.is_within(path, folder) for folder in _KERNEL_FOLDERS)
    ]


def _is_program(path: str) -> bool:
    return "bin" in path.split("/") and os.path.isfile(path) and os.access(path, os.X_OK)


def _named_by(command: SimpleCommand, cwd: str, home: str) -> Iterator[str]:
    written = [resolve(one.target, command, cwd, home) for one in command.redirects if one.writes]
    named = [path for path in paths_of(command, cwd, home) if "\0" not in path]
    if command.argv and "/" in command.argv[0]:
        program = resolve(command.argv[0], command, cwd, home)
        named = [path for path in named if path != program]
    if only_reads(SimpleCommand(command.argv)) and not _feeds_a_writer(command):
        named = [path for path in named if path in written or _is_credential(path)]
    elif command.program in _COPIERS and not command.has_option("tT", "--target-directory"):
        named = _copied(command, named, written)
    elif command.program not in _NAME_THEIR_FILES:
        # A program such as `make` or `git` works on the folder that it runs in.
        folder = resolve(".", command, cwd, home)
        named += [] if folder in (home, *_SHARED_FOLDERS) or "$" in folder else [folder]
        if command.program == "git":
            named += [*git_folders(folder), *_discarded_by(command, folder)]
    for path in named:
        yield from _expand(path)


def _discarded_by(git: SimpleCommand, folder: str) -> list[str]:
    """These discard work in the whole work tree, from whichever of its folders they are run."""
    given = set(git.arguments)
    is_forced = given & {"checkout", "switch"} and given & {"-f", "--force", "--discard-changes"}
    if not (is_forced or given & {"--hard", ":/"}):
        return []
    above = paths.lineage(folder)
    return [top for top in above if os.path.lexists(os.path.join(top, ".git"))][:1]


def _feeds_a_writer(command: SimpleCommand) -> bool:
    """As in `find /data -name '*.log' | xargs rm`."""
    return any("xargs" in later.wrappers and not only_reads(later) for later in command.downstream)


def _copied(command: SimpleCommand, named: list[str], written: list[str]) -> list[str]:
    """Copying into a folder changes only the new names in it, and leaves the sources alone."""
    *sources, target = [path for path in named if path not in written] or [""]
    if not sources:
        return named
    sources = [match for source in sources for match in _expand(source)]
    changed = [target]
    fills_the_folder = any(word.endswith(("/", ".")) for word in command.operands()[:-1])
    if os.path.isdir(target) and not fills_the_folder:
        changed = [os.path.join(target, os.path.basename(source)) for source in sources]
    moves = command.program == "mv" or command.has_option("", "--remove-source-files")
    return [*written, *changed, *(sources if moves else filter(_is_credential, sources))]


def _expand(path: str) -> list[str]:
    """The matches of a glob; where they are too many, or it spans levels, the folder above it."""
    if not glob.has_magic(path) or os.path.lexists(path):
        return [path]
    folder = next(above for above in paths.ancestors(path) if not glob.has_magic(above))
    if folder != os.path.dirname(path):
        return [folder]
    matches = list(islice(glob.iglob(path), MAX_MATCHES + 1))
    return matches if len(matches) <= MAX_MATCHES else [folder]


def _is_credential(path: str) -> bool:
    return is_credential_path(path) and os.path.isfile(path)


def _through_links(path: str) -> str:
    folder, name = os.path.split(path.replace("\0", ""))
    return os.path.join(os.path.realpath(folder), name)


def _first_absent(path: str) -> str:
    """`mkdir -p` makes the folders on the way too."""
    for above in paths.ancestors(path):
        if os.path.lexists(above):
            break
        path = above
    return path
