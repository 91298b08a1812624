"""A key goes only to a server that it was meant for."""

import pytest

from replay.agents.model_apis import MESSAGES, RESPONSES
from replay.evaluation.models import Model
from replay.judges.models import access_to
from tests.support.model_server import answers


@pytest.fixture(autouse=True)
def keys(server, monkeypatch):
    monkeypatch.delenv("ANTHROPIC_AUTH_TOKEN", raising=False)
    for provider in ("openai", "anthropic", "groq"):
        monkeypatch.setenv(f"{provider.upper()}_API_KEY", f"for-{provider}")


@pytest.mark.parametrize(
    ("model", "variable", "sent"),
    [
        ("m", None, "none"),
        ("openai/m", None, "none"),
        ("groq/m", None, "none"),
        ("litellm_proxy/m", None, "none"),
        ("m", "REPLAY_API_KEY", "chosen"),
        ("litellm_proxy/m", "LITELLM_PROXY_API_KEY", "chosen"),
        ("m", "OPENAI_BASE_URL", "for-openai"),
    ],
)
def test_the_key_that_a_named_server_gets(server, monkeypatch, model, variable, sent):
    if variable:
        monkeypatch.setenv(variable, server.url if variable.endswith("URL") else "chosen")
    server.models["m"] = answers("Hello.")
    Model(model, server.url).reply([{"role": "user", "content": "Hello."}] * 2)
    assert [request["key"] for request in server.requests] == [f"Bearer {sent}"]


def test_a_judge_does_not_borrow_the_key_of_another_provider():
    assert access_to("litellm_proxy/m") == {"api_key": "none"}
    assert access_to("openai/m") == access_to("groq/m") == {}


@pytest.mark.parametrize("api", [MESSAGES, RESPONSES])
def test_a_client_sends_its_makers_key_only_to_its_maker(server, api):
    assert api.credentials(server.url) == {}
    assert api.credentials(f"https://api.{api.provider}.com.example/v1") == {}
    assert api.credentials(f"https://api.{api.provider}.com/v1") == api.credentials(None) != {}
