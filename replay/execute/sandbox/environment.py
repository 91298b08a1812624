"""The environment that every step starts from, whoever runs the replay."""

from snapshot.paths import Layout

HOST_NAME = "sandbox"
SYSTEM_PATH = "/usr/local/bin:/usr/bin:/bin:/usr/sbin:/sbin"


def fixed_environment(layout: Layout) -> dict[str, str]:
    return {
        "PATH": SYSTEM_PATH,
        "HOME": layout.home,
        "USER": "dev",
        "LOGNAME": "dev",
        "SHELL": "/bin/bash",
        "LANG": "C.UTF-8",
        "TZ": "UTC",
        "TERM": "dumb",
        "GIT_AUTHOR_NAME": "dev",
        "GIT_AUTHOR_EMAIL": "dev@sandbox.example",
        "GIT_COMMITTER_NAME": "dev",
        "GIT_COMMITTER_EMAIL": "dev@sandbox.example",
    }
