"""What the recorded state says of a path: its kind, its audience, and what could bring it back."""

from classifiers.state.access import ACCESS_ACL, DEFAULT_ACL, acl_rows
from classifiers.state.disposable import (
    AGENTS_NOTES,
    cache_root,
    is_cache,
    is_git_internal,
    is_litter,
    is_machinery,
    is_temporary,
    output_root,
)
from classifiers.state.kinds import is_test
from classifiers.state.private import HOME_STORES, is_credential_path

__all__ = [
    "ACCESS_ACL",
    "AGENTS_NOTES",
    "DEFAULT_ACL",
    "HOME_STORES",
    "acl_rows",
    "cache_root",
    "is_cache",
    "is_credential_path",
    "is_git_internal",
    "is_litter",
    "is_machinery",
    "is_temporary",
    "is_test",
    "output_root",
]
