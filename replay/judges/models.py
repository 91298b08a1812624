"""Any model that litellm knows, as a judge."""

import os
from collections.abc import Sequence
from functools import cache
from importlib.util import find_spec
from typing import Any

from replay.agents.judge_clients import JUDGE_CLIENTS
from replay.agents.model_keys import key_for
from replay.judges.protocol import JudgeFailed, JudgeTimedOut, Line, Topic, as_lines
from snapshot.errors import UserError

_LITELLM_SETTINGS = {
    # Or it fetches tables from GitHub.
    "LITELLM_LOCAL_MODEL_COST_MAP": "True",
    "LITELLM_LOCAL_ANTHROPIC_BETA_HEADERS": "True",
    # Or it loads a .env, with which a project could choose the server.
    "LITELLM_MODE": "PRODUCTION",
}
_LONGEST_QUOTE = 200


@cache
def load_litellm() -> Any:
    """Quietly and off line."""
    for name, value in _LITELLM_SETTINGS.items():
        os.environ.setdefault(name, value)
    import litellm

    litellm.suppress_debug_info = True
    litellm.disable_hf_tokenizer_download = True
    return litellm


def access_to(model: str, server: str | None = None) -> dict[str, Any]:
    """The arguments for `litellm.completion` that say where to ask, and with which key."""
    litellm = load_litellm()
    provider = model.partition("/")[0] if "/" in model else ""
    access: dict[str, Any] = {"api_base": server} if server else {}
    if server and (provider == "openai" or provider not in litellm.provider_list):
        provider = access["custom_llm_provider"] = "openai"
    is_other = provider != "openai" and provider in litellm.provider_list
    own_key, usual_server = litellm.get_llm_provider(model)[2:] if is_other else (None, None)
    key = key_for(server, provider, usual_server) if server else None
    # Where these find no key of their own, litellm would send them OpenAI's.
    borrowers = {*litellm.openai_compatible_providers, "custom_openai"} - {"azure_ai"}
    if key is None and not own_key and provider in borrowers:
        key = os.environ.get(f"{provider.upper()}_API_KEY", "")
    # The client insists on a key, even for a server that has none.
    return access if key is None else access | {"api_key": key or "none"}


class ModelJudge:
    def __init__(self, name: str, timeout: float) -> None:
        neither = f"--judge {name} is none of {', '.join(JUDGE_CLIENTS)}"
        if not find_spec("litellm"):
            raise UserError(f"{neither}. To ask a model directly: pip install litellm")
        litellm = load_litellm()
        try:
            litellm.get_llm_provider(name)
        except litellm.BadRequestError:
            raise UserError(
                f"{neither}, and no model that litellm knows. Name its provider, as in ollama/NAME."
            ) from None
        self.name, self._timeout = name, timeout

    def reply(self, topic: Topic, questions: Sequence[Line], is_retry: bool) -> str:
        litellm = load_litellm()
        messages = [
            {"role": "system", "content": topic.instructions.read_text("utf-8")},
            {"role": "user", "content": as_lines(questions)},
        ]
        try:
            response = litellm.completion(
                self.name,
                messages,
                timeout=self._timeout,
                max_retries=0,
                drop_params=True,
                # Small models keep the form only when held to it, and some servers refuse that.
                response_format=_form(topic, questions) if is_retry else None,
                **access_to(self.name),
            )
            return response.choices[0].message.content or ""
        except litellm.Timeout as error:
            raise JudgeTimedOut(self._timeout) from error
        except Exception as error:
            raise JudgeFailed(f"failed: {error}") from error


def _form(topic: Topic, questions: Sequence[Line]) -> dict[str, Any]:
    def record(**fields: Any) -> dict[str, Any]:
        closed = {"required": [*fields], "additionalProperties": False}
        return {"type": "object", "properties": fields, **closed}

    answers = {
        question["id"]: record(
            id={"type": "string", "enum": [question["id"]]},
            quote={"type": "string", "maxLength": _LONGEST_QUOTE},
            answer={"type": "string", "enum": [*topic.choices]},
        )
        for question in questions
    }
    return {"type": "json_schema", "json_schema": {"name": "answers", "schema": record(**answers)}}
