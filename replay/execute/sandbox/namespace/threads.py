"""The supervisor's helpers, which end with it."""

import threading
from collections.abc import Callable


def in_background(work: Callable[..., object], *arguments: object) -> None:
    threading.Thread(target=work, args=arguments, daemon=True).start()
