"""What steps may do to files, and the little more that init keeps for itself."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress

from replay.execute.sandbox.namespace import linux

_ROOT_CAPABILITIES = {
    "chown": 0,
    "dac_override": 1,
    "fowner": 3,
    "fsetid": 4,
    "kill": 5,
    "setgid": 6,
    "setuid": 7,
    "setfcap": 31,
}.values()
_CHECKPOINT_RESTORE = 40  # Lets init choose process ids.
_INIT_CAPABILITIES = (*_ROOT_CAPABILITIES, _CHECKPOINT_RESTORE)


class Rights:
    """Gives up all other capabilities for good. Init then has a step's rights until `raised`."""

    def __init__(self, *, privileged: bool) -> None:
        self._of_steps = set(_ROOT_CAPABILITIES) if privileged else set()
        for capability in set(range(64)) - self._of_steps:
            with suppress(OSError):  # The kernel knows fewer.
                linux.prctl(linux.PR_CAPBSET_DROP, capability)
        linux.set_capabilities(_INIT_CAPABILITIES, self._of_steps)
        linux.prctl(linux.PR_SET_NO_NEW_PRIVS, 1)
        linux.prctl(linux.PR_SET_DUMPABLE, 0)

    @contextmanager
    def raised(self) -> Iterator[None]:
        linux.set_capabilities(_INIT_CAPABILITIES, _INIT_CAPABILITIES)
        try:
            yield
        finally:
            linux.set_capabilities(_INIT_CAPABILITIES, self._of_steps)
