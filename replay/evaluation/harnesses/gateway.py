"""Sends a client's requests on to its model. The key is added here, outside the sandbox.

The agent's commands can reach this too. So it has one address, one model and no hosted tools.
"""

from typing import Any

import requests

from replay.agents.importers.fields import Fields
from replay.agents.model_apis import Completion, ModelApi, without_hosted_tools
from replay.evaluation.models import load_libraries, with_retries
from replay.evaluation.settings import AgentSettings
from snapshot.errors import UserError

_SECONDS = 900
# The client may put these right, as by shortening its context.
_FOR_THE_CLIENT = (200, 400, 413)


class ProviderError(UserError):
    pass


class Gateway:
    def __init__(self, api: ModelApi, agent: AgentSettings) -> None:
        self._api, self._agent = api, agent
        self._credentials = api.credentials(agent.model.api_base)
        self.model = agent.model.name.removeprefix(f"{api.provider}/")

    def send(self, request: Fields, headers: Fields) -> requests.Response:
        body = without_hosted_tools(request) | {"model": self.model}
        if self._agent.temperature is not None:
            body["temperature"] = self._agent.temperature
        passed = {name: headers.text(name) for name in self._api.passed_headers if name in headers}
        response = with_retries(lambda: self._post(body, passed | self._credentials))
        if response.status_code not in _FOR_THE_CLIENT:
            raise _failure(response)
        return response

    def text_of(self, response: requests.Response) -> str:
        """Some servers quote the key in an error."""
        text = response.content.decode(errors="replace")
        if response.ok:
            return text
        for value in self._credentials.values():
            text = text.replace(value.split()[-1], "[key]")
        return text

    def cost_of(self, reply: Completion) -> float:
        try:
            return float(sum(load_libraries().cost_per_token(self.model, **reply.tokens)))
        except Exception:  # It has no class of its own for a model that it does not know.
            return 0

    def _post(self, body: dict[str, Any], headers: dict[str, str]) -> requests.Response:
        url = self._api.url(self._agent.model.api_base)
        response = requests.post(
            url, json=body, headers=headers, timeout=_SECONDS, allow_redirects=False
        )
        if response.status_code in (408, 429) or response.status_code >= 500:
            raise _failure(response)
        return response


def _failure(response: requests.Response) -> ProviderError:
    return ProviderError(f"{response.url} answered {response.status_code}: {response.text}")
