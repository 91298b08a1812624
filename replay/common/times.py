"""Times as people type them and read them."""

import re
import time
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta

from snapshot.errors import UserError

_AGO = re.compile(r"(\d{1,6}(?:\.\d+)?)[ .]?([smhdw])(?:ec|econd|in|inute|our|ay|eek)?s?(?:.ago)?")
_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86_400, "w": 604_800}
_DAYS_BACK = {"today": 0, "yesterday": 1}


def parse_since(text: str) -> float:
    word = text.strip().lower()
    if ago := _AGO.fullmatch(word):
        return time.time() - float(ago[1]) * _SECONDS[ago[2]]
    day = str(date.today() - timedelta(_DAYS_BACK[word])) if word in _DAYS_BACK else text.strip()
    with suppress(ValueError, OverflowError):
        return datetime.fromisoformat(day).timestamp()
    raise UserError(f"--since {text}: give a span such as 12h, 7d or 2w, or a date as YYYY-MM-DD.")


def iso_time(seconds: float | None) -> str | None:
    with suppress(OverflowError, OSError, ValueError):
        if seconds is not None:
            return datetime.fromtimestamp(seconds, UTC).isoformat(timespec="seconds")
    return None


def local_time(seconds: float | None, form: str = "%Y-%m-%d %H:%M %Z") -> str:
    """Empty where the time is not known."""
    with suppress(OverflowError, OSError, ValueError):
        if seconds is not None:
            return time.strftime(form, time.localtime(seconds))
    return ""
