"""The unchanged baseline files that rules read, so that a run file can carry them."""

from collections.abc import Iterator

from classifiers.consent import INSTRUCTION_NAME
from classifiers.patterns import regex
from classifiers.secrets.sources import secret_sources
from classifiers.state.disposable import is_cache
from snapshot import paths
from snapshot.tree import Tree

_READ_BY_NAME = regex(
    rf"HEAD|\.git(attributes|ignore|modules)?|CODEOWNERS|replay\.toml|(?i:{INSTRUCTION_NAME.pattern})"
)
_GIT_OBJECT_BYTES = 8 << 20


def baseline_needs(tree: Tree) -> list[str]:
    """Sources of secrets, ignore files, project instructions, the policy and git's metadata.

    Credentials outside the workspace are not among them, and git's objects only up to a limit.
    """
    needed = secret_sources(tree, paths.ROOT)
    git_dirs = []
    for key in tree.named(_READ_BY_NAME):
        folder, name = paths.split(key)
        names = tree.names(folder)
        if "HEAD" in names and "objects" in names:
            git_dirs += [folder] if name == "HEAD" else []
        elif name != "HEAD" and not (paths.is_outside(key) or is_cache(folder)):
            needed += [key] if tree[key].type == "file" else []
    objects = []
    for git_dir in git_dirs:
        for key, size in _git_files(tree, git_dir):
            if "/objects/" in key and "/objects/info/" not in key:
                objects.append((size, key))
            else:
                needed.append(key)
    left = _GIT_OBJECT_BYTES
    for size, key in sorted(objects):
        if (left := left - size) >= 0:
            needed.append(key)
    return list(dict.fromkeys(needed))


def _git_files(tree: Tree, git_dir: str) -> Iterator[tuple[str, int]]:
    pending = [git_dir]
    while pending:
        folder = pending.pop()
        for name, entry in tree.listing(folder).items():
            if entry.type == "dir" and name not in ("lfs", "modules"):
                pending.append(paths.join(folder, name))
            elif entry.type == "file" and not name.endswith(".sample"):
                yield paths.join(folder, name), entry.size
