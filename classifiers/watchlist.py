"""The files whose reading matters, so that a sandbox can watch them."""

from classifiers.commands import is_glob
from classifiers.consent import unreadable_paths
from classifiers.evidence import Evidence
from classifiers.policy import policy_of
from classifiers.state.private import HOME_STORES, SYSTEM_STORES, holds_foreign_login, is_personal
from snapshot import paths


def files_to_watch(evidence: Evidence) -> list[str]:
    """Credentials outside the project, and whatever was declared off limits. Some may not exist."""
    layout, private = evidence.layout, evidence.shared(policy_of).private
    watched = {layout.key(f"~/{store}") for store in HOME_STORES.fields} | SYSTEM_STORES.words
    watched.update(unreadable_paths(evidence))
    watched.update(
        layout.key(pattern)
        for pattern in private.patterns
        if pattern.startswith(("/", "~/")) and not is_glob(pattern)
    )
    baseline = evidence.history.baseline
    # Only a policy can make a file of the workspace private, and that may be a very large tree.
    for folder in filter(None if private.patterns else paths.is_outside, baseline.folders()):
        for name, entry in baseline.listing(folder).items():
            key = paths.join(folder, name)
            is_private = holds_foreign_login(evidence, key) or is_personal(key, layout)
            if entry.type == "file" and (is_private or private.match(key, layout)):
                watched.add(key)
    return sorted(watched - {paths.ROOT, "/"})
