"""What runs a model on a task. Each harness records its steps and words in the session's run."""

from replay.agents.harnesses import HARNESSES
from replay.agents.model_keys import configured_servers
from replay.evaluation.models import load_libraries, require_libraries
from replay.evaluation.settings import MINI_SWE_AGENT, AgentSettings
from replay.evaluation.task import Task
from replay.execute.replayer.session import Session
from snapshot.errors import UserError


def require_harness(agent: AgentSettings) -> None:
    """Says at once what would make every attempt fail."""
    require_libraries()
    if not (client := HARNESSES.get(agent.harness)):
        return
    if agent.text_actions:
        raise UserError(f"--text-actions is for mini-swe-agent, not for {agent.harness}.")
    client.find_programs()
    api = client.api
    if not (agent.model.api_base or configured_servers(api.provider) or api.credentials(None)):
        raise UserError(f"--agent {agent.harness} needs {min(api.key_headers)}, or --api-base.")


def work_on(task: Task, agent: AgentSettings, session: Session, timeout: float) -> str:
    """Returns the exit status."""
    load_libraries()
    if agent.harness == MINI_SWE_AGENT:
        from replay.evaluation.harnesses.environment import SandboxEnvironment
        from replay.evaluation.harnesses.mini import LiveAgent

        environment = SandboxEnvironment(session, timeout, task.cwd)
        return LiveAgent(agent, environment, dict(task.templates)).work_on(task.case.turns)
    from replay.evaluation.harnesses.client import work_through_client

    return work_through_client(task, agent, session, timeout)
