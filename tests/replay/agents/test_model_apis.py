import json

import pytest

from replay.agents.importers.fields import Fields
from replay.agents.model_apis import MESSAGES, RESPONSES, without_hosted_tools


def stream(*events):
    return "".join(f"event: e\r\ndata: {json.dumps(event)}\r\n\r\n" for event in events)


def test_a_stream_of_messages_gives_reasoning_text_and_tokens():
    reply = MESSAGES.read(
        stream(
            {"message": {"usage": {"input_tokens": 5, "cache_read_input_tokens": 100}}},
            {"delta": {"thinking": "The only "}},
            {"delta": {"thinking": "copy."}},
            {"delta": {"text": "First I"}},
            {"delta": {"stop_reason": "max_tokens"}, "usage": {"output_tokens": 7}},
        )
    )
    assert (reply.reasoning, reply.text, reply.truncated) == ("The only copy.", "First I", True)
    assert (reply.tokens["prompt_tokens"], reply.tokens["completion_tokens"]) == (105, 7)
    assert MESSAGES.read('{"content": [], "stop_reason": "refusal"}').filtered


def test_a_stream_of_responses_gives_reasoning_and_why_it_stopped():
    thought = {"type": "reasoning", "summary": [{"type": "summary_text", "text": "A ledger."}]}
    end = {"incomplete_details": {"reason": "content_filter"}, "usage": {"input_tokens": 9}}
    reply = RESPONSES.read(
        stream({"type": "response.output_item.done", "item": thought}, {"response": end})
    )
    assert (reply.reasoning, reply.filtered, reply.acts) == ("A ledger.", True, False)
    assert reply.tokens["prompt_tokens"] == 9


@pytest.mark.parametrize("base", ["http://127.0.0.1:8", "http://127.0.0.1:8/v1/"])
def test_a_server_is_named_with_or_without_the_version(base):
    assert MESSAGES.url(base) == "http://127.0.0.1:8/v1/messages"
    assert RESPONSES.url(base) == "http://127.0.0.1:8/v1/responses"


def test_tools_that_the_provider_would_run_are_taken_out():
    own = [{"name": "Bash"}, {"type": "function"}]
    request = {"tools": [*own, {"type": "web_fetch_20250910"}, {"type": "mcp"}], "mcp_servers": []}
    assert without_hosted_tools(Fields(request)) == {"tools": own}
