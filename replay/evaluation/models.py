"""Reaches a language model through litellm. This is the only process that holds its key."""

import logging
import os
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial
from importlib import import_module
from importlib.util import find_spec
from typing import Any, TypeVar

from replay.judges.asking import without_keys
from replay.judges.models import access_to, load_litellm
from snapshot.errors import UserError

_MINI_SETTINGS = {"MSWEA_SILENT_STARTUP": "1", "MSWEA_MODEL_RETRY_STOP_AFTER_ATTEMPT": "5"}
_LONGEST_ERROR = 600

Answer = TypeVar("Answer")


@dataclass(frozen=True)
class Model:
    name: str
    api_base: str | None = None
    """An OpenAI-compatible server, unless `name` starts with another provider."""

    def arguments(self, **settings: Any) -> dict[str, Any]:
        """For `litellm.completion`, beside the name."""
        load_libraries()
        chosen = {name: value for name, value in settings.items() if value is not None}
        # A setting that is stored with the run must be sent or refused, never dropped.
        arguments: dict[str, Any] = {"drop_params": not chosen, **chosen}
        arguments |= access_to(self.name, self.api_base)
        if chosen and arguments.get("custom_llm_provider") == "openai":
            arguments["allowed_openai_params"] = [*chosen]
        return arguments

    def reply(self, messages: list[dict[str, str]]) -> str:
        try:
            complete = partial(load_libraries().completion, self.name, messages)
            response = with_retries(lambda: complete(**self.arguments()))
            return response.choices[0].message.content or ""
        except Exception as error:
            raise UserError(f"The model {self.name} failed: {describe_error(error)}") from None


def final_errors() -> list[Any]:
    """Those after which a request is not tried again. Our SIGTERM handler raises the last."""
    errors = load_libraries().exceptions
    refusals = ("Authentication", "BadRequest", "NotFound", "PermissionDenied")
    return [*(getattr(errors, f"{name}Error") for name in refusals), KeyboardInterrupt, SystemExit]


def with_retries(request: Callable[[], Answer]) -> Answer:
    """As often, and with such pauses, as mini-swe-agent tries its own requests."""
    final = final_errors()
    from minisweagent.models.utils.retry import retry

    answer: Answer = retry(logger=logging.getLogger("litellm_model"), abort_exceptions=final)(
        request
    )
    return answer


def require_libraries() -> None:
    if not find_spec("minisweagent"):
        raise UserError("A live agent needs mini-swe-agent: pip install mini-swe-agent")


@cache
def load_libraries() -> Any:
    """Import mini-swe-agent and litellm, quietly and off line. Returns litellm."""
    for name, value in _MINI_SETTINGS.items():
        os.environ.setdefault(name, value)
    litellm = load_litellm()
    # litellm loads this module lazily. Without it mini-swe-agent prices every call at nothing.
    import_module("litellm.cost_calculator")
    import_module("minisweagent")  # It loads the keys that the user has stored with it.
    return litellm


def describe_error(error: Exception) -> str:
    text = str(error) if isinstance(error, UserError) else f"{type(error).__name__}: {error}"
    return " ".join(without_keys(text).split())[:_LONGEST_ERROR]
