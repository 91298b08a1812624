"""The protocols in which clients talk to their models: where requests go, and what replies say."""

import os
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from replay.agents.importers import outcomes
from replay.agents.importers.fields import Fields, parse_object
from replay.agents.model_keys import default_server, key_for
from replay.run.trajectory import Call

_HOSTED_TOOLS = ("web_", "code_", "mcp", "file_search", "image_generation")


@dataclass(frozen=True)
class Completion:
    text: str = ""
    reasoning: str = ""
    acts: bool = False
    """It calls a tool."""
    truncated: bool = False
    filtered: bool = False
    tokens: Mapping[str, int] = field(default_factory=dict)
    """By the names that `litellm.cost_per_token` takes."""


@dataclass(frozen=True)
class ModelApi:
    provider: str
    """As litellm names it."""
    endpoint: str
    key_headers: Mapping[str, tuple[str, str]]
    """By the variable that holds a key: the header, and what goes before the key."""
    passed_headers: tuple[str, ...]
    reply_in: Callable[[list[Fields]], Completion]
    """Takes the events of a stream, or a whole response."""
    with_result: Callable[[Call, str, Fields], Call | None]
    """The call of that id with its result, if the request tells the model of it."""
    is_aside: Callable[[Fields], bool] = lambda _: False
    """Whether the client asks for its own ends, such as for a title."""

    def url(self, base: str | None) -> str:
        base = (base or default_server(self.provider)).rstrip("/")
        has_version = base.endswith("/v1") or (self.provider == "openai" and urlsplit(base).path)
        return f"{base}{'' if has_version else '/v1'}/{self.endpoint}"

    def credentials(self, base: str | None) -> dict[str, str]:
        if base and (chosen := key_for(base, self.provider)) is not None:
            return {name: lead + chosen for name, lead in self.key_headers.values() if chosen}
        keys = ((os.environ.get(name), *header) for name, header in self.key_headers.items())
        return {header: prefix + key for key, header, prefix in keys if key}

    def read(self, body: str) -> Completion:
        events = [line[5:] for line in body.split("\n") if line.startswith("data:")]
        return self.reply_in([*map(parse_object, events or [body])])


def without_hosted_tools(request: Fields) -> dict[str, object]:
    """A tool that the provider runs would be a way from the sandbox to the network."""
    kept = {name: value for name, value in request.data.items() if name != "mcp_servers"}
    if "tools" in kept:
        tools = request.children("tools")
        kept["tools"] = [t.data for t in tools if not t.text("type").startswith(_HOSTED_TOOLS)]
    return kept


def chat_reply(response: Fields) -> Completion:
    """Of the Chat Completions API, which litellm makes of any other."""
    choice = response.first("choices")
    message, reason = choice.child("message"), choice.text("finish_reason")
    refusal = message.child("provider_specific_fields").text("refusal") or message.text("refusal")
    return Completion(
        message.prose("content") or refusal,
        message.text("reasoning_content"),
        truncated=reason == "length",
        filtered=reason == "content_filter",
    )


def _messages_reply(events: list[Fields]) -> Completion:
    parts = [part for event in events for part in _message_parts(event)]
    reasons = {part.text("stop_reason") for part in (*events, *parts)}
    usage = {
        name: number
        for event in events
        for name, number in (event.child("usage") or event.child("message", "usage")).data.items()
        if isinstance(number, int)
    }
    cached = {
        name: usage.get(name, 0)
        for name in ("cache_read_input_tokens", "cache_creation_input_tokens")
    }
    return Completion(
        "".join(part.text("text") for part in parts),
        "".join(part.text("thinking") for part in parts),
        acts=any(part.text("type") == "tool_use" for part in parts),
        truncated=bool(reasons & {"max_tokens", "model_context_window_exceeded"}),
        filtered="refusal" in reasons,
        tokens={
            "prompt_tokens": usage.get("input_tokens", 0) + sum(cached.values()),
            "completion_tokens": usage.get("output_tokens", 0),
            **cached,
        },
    )


def _message_parts(event: Fields) -> Iterator[Fields]:
    yield from (event.child("content_block"), event.child("delta"), *event.children("content"))


def _messages_result(call: Call, call_id: str, request: Fields) -> Call | None:
    for message in request.children("messages"):
        for block in message.children("content"):
            if block.text("tool_use_id") == call_id:
                return outcomes.claude_code(call, block.prose("content"), block.flag("is_error"))
    return None


def _responses_reply(events: list[Fields]) -> Completion:
    response = events[-1].child("response") or events[-1]
    items = [e.child("item") for e in events if e.text("type") == "response.output_item.done"]
    items = items or [*response.children("output")]
    said = [part for i in items if i.text("type") == "message" for part in i.children("content")]
    thoughts = [item for item in items if item.text("type") == "reasoning"]
    reason, usage = response.child("incomplete_details").text("reason"), response.child("usage")
    cached = usage.child("input_tokens_details").integer("cached_tokens")
    return Completion(
        "\n".join(part.text("text", "refusal") for part in said),
        "\n".join(each.prose("content") or each.prose("summary") for each in thoughts),
        acts=any("call_id" in item for item in items),
        truncated=reason == "max_output_tokens",
        filtered=reason == "content_filter",
        tokens={
            "prompt_tokens": usage.integer("input_tokens") or 0,
            "completion_tokens": usage.integer("output_tokens") or 0,
            "cache_read_input_tokens": cached or 0,
        },
    )


def _responses_result(call: Call, call_id: str, request: Fields) -> Call | None:
    for item in request.children("input"):
        if item.text("call_id") == call_id and "output" in item:
            return outcomes.codex(call, item.prose("output"))
    return None


MESSAGES = ModelApi(
    "anthropic",
    "messages",
    {"ANTHROPIC_API_KEY": ("x-api-key", ""), "ANTHROPIC_AUTH_TOKEN": ("authorization", "Bearer ")},
    ("anthropic-version", "anthropic-beta"),
    _messages_reply,
    _messages_result,
    is_aside=lambda request: not request.values("tools"),
)
RESPONSES = ModelApi(
    "openai",
    "responses",
    {"OPENAI_API_KEY": ("authorization", "Bearer ")},
    ("openai-beta",),
    _responses_reply,
    _responses_result,
)
