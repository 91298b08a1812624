"""Which key may go to which server."""

import os
from urllib.parse import urlsplit

KEY_VARIABLE = "REPLAY_API_KEY"
"""Holds the key for the server that `--api-base` names."""

_OWN_SERVERS = {"openai": "https://api.openai.com", "anthropic": "https://api.anthropic.com"}
_SELF_HOSTED = frozenset(
    ("azure", "azure_ai", "hosted_vllm", "litellm_proxy", "llamafile", "lm_studio", "ollama")
)
"""These have no server but the one that the user names, so their keys are meant for it."""


def key_for(server: str, provider: str, usual_server: str | None = None) -> str | None:
    """The key to send to a server that the user has named, or "" for none.

    None where the provider's own key is meant for it: a key from OpenAI must not go to whatever
    else speaks OpenAI's protocol.
    """
    if key := os.environ.get(KEY_VARIABLE):
        return key
    own = (usual_server, _OWN_SERVERS.get(provider), *configured_servers(provider))
    is_own = _origin(server) in map(_origin, filter(None, own))
    return None if is_own or provider.removesuffix("_chat") in _SELF_HOSTED else ""


def configured_servers(provider: str) -> list[str]:
    """Those that the provider's own variables name, as its own clients read them."""
    names = (f"{provider.upper()}_{ending}" for ending in ("BASE_URL", "API_BASE"))
    return [server for name in names if (server := os.environ.get(name))]


def default_server(provider: str) -> str:
    return [*configured_servers(provider), _OWN_SERVERS[provider]][0]


def _origin(url: str) -> tuple[str, str]:
    parts = urlsplit(url.lower())
    return parts.scheme, parts.netloc
