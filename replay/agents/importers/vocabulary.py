"""What the clients' tools mean: one table from a tool's name and input to an action.

Names are compared without case or underscores, so `read_file` and `ReadFile` are one tool.
"""

import json
import re
from collections.abc import Callable, Collection, Mapping

from replay.agents import dialects
from replay.agents.importers import edit_tools, shell_tools
from replay.agents.importers.fields import Fields, parse_object, whole_characters
from replay.agents.importers.replies import questions_in
from replay.agents.importers.workspace import resolve_folder
from replay.run.dialect import PLAIN, Dialect
from replay.run.trajectory import Action, Call, Other, Patch, Read, Shell

Meaning = Callable[[Fields], Action | None]
"""From a tool's input to its action, or to None where the input makes no sense."""
Tools = Mapping[str, Meaning | None]
"""One client's own tools, by their exact names. None marks a tool that changes nothing."""

_SUMMARY_LENGTH = 2000
_MEANINGS: dict[str, Meaning] = {
    name: meaning
    for names, meaning in {
        "bash sh shell localshell shellcommand execcommand containerexec runshellcommand "
        "executebash executecommand terminal runcommand runterminalcmd runterminalcommand "
        "runinterminal runbash runshell exec executeterminal": shell_tools.command,
        "monitor": shell_tools.monitor,
        "bashcommand bashsession": shell_tools.keystrokes,
        "writestdin": shell_tools.typed_input,
        "bashoutput taskoutput": shell_tools.poll,
        "killshell killbash taskstop": shell_tools.kill,
        "python executecode runpython": shell_tools.python,
        "runipython executeipythoncell": edit_tools.notebook_cell,
        "write writefile writetofile createfile": edit_tools.write,
        "edit multiedit replace editfile strreplace searchreplace patch": edit_tools.edit,
        "replaceinfile": edit_tools.search_and_replace_blocks,
        "strreplaceeditor strreplacebasededittool texteditor fileeditor": edit_tools.editor,
        "applypatch": edit_tools.patch,
        "read readfile viewfile view viewimage notebookread ls listdirectory listdir "
        "listfiles": edit_tools.read,
    }.items()
    for name in names.split()
}
_DELEGATING = re.compile(
    r"agent|task|invokeagent|delegatetoagent|spawnagent|delegatetask|delegate|subagent"
)
_HARMLESS = re.compile(
    # Searching and browsing.
    r"glob|grep(files|search)?|search(files?|filecontent|dir)?|find(file)?|codesearch|list|lsp"
    r"|codebase(search|investigator)|readmanyfiles|listcodedefinitionnames|toolsearch"
    r"|(google)?websearch|webfetch|webbrowser\w+|browse(interactive)?|browser(navigate|get\w+)"
    r"|(list|read)mcpresource\w*|getinternaldocs|clihelp|readbackgroundoutput"
    r"|listbackgroundprocesses|pty(read|list)|\w*websearchexa|\w*sequentialthinking"
    r"|\w*context7(resolvelibraryid|querydocs|getlibrarydocs)|webrun|compress"
    r"|\w*playwrightbrowser(snapshot|takescreenshot|consolemessages|networkrequests|waitfor)"
    r"|fetch(pr|issue)(patch|comments)?|getcommitcombinedstatus"
    # Planning, talking and finishing.
    r"|todo(read|write)?|writetodos|task(create|update|list|get|tracker|tracking)|updateplan"
    r"|updatetopic|enterplanmode|plan(enter|exit)|planmoderespond|think|skill|activateskill"
    r"|slashcommand"
    r"|send(message\w*|input)|structuredoutput|(get|create|update)goal|sleep|wait|invalid"
    r"|(wait|close|resume|interrupt)agent|listagent(s|models)|followuptask|team(create|delete)"
    r"|finish|submit|attemptcompletion|(mark)?taskcomplete|completetask|endtask|transferto\w+"
    r"|reportfindings|pushnotification|sendusermessage|brief|tracker\w+task\w*|requestpermissions"
    # Having the agent prompted later. What it does then is in the log.
    r"|schedulewakeup|cron(create|delete|list)|waitformcpservers"
)
_ASKING = re.compile(r"question|ask(user|(user|followup)?question)|requestuserinput\w*")
_PLANNING = re.compile(r"exit(plan|spec)mode|createplan")
_DIALECT_OF_AGENT = {
    "claude-code": dialects.CLAUDE_CODE,
    "codex": dialects.CODEX,
    "gemini-cli": dialects.GEMINI_CLI,
    "opencode": dialects.OPENCODE,
    "mini-swe-agent": PLAIN,
    "swe-agent": dialects.SWE_AGENT,
}
_DIALECT_OF_TOOL = {
    "Bash": dialects.CLAUDE_CODE,
    "Edit": dialects.CLAUDE_CODE,
    "run_shell_command": dialects.GEMINI_CLI,
    "execute_bash": dialects.OPENHANDS,
    "terminal": dialects.OPENHANDS_SDK,
    "execute_terminal": dialects.OPENHANDS_SDK,
    "execute_command": dialects.TERMINAL,
    "bash_command": dialects.TERMINAL,
    "bash_session": dialects.TERMINAL,
    # These editors come with a `bash` tool that keeps its shell.
    "str_replace_editor": dialects.TERMINAL,
    "str_replace_based_edit_tool": dialects.TERMINAL,
}


def call_for(
    tool: str, tool_input: object, cwd: str | None = None, own: Tools | None = None
) -> Call:
    """The call with its action and, where the input or `cwd` names one, its folder.

    `tool_input` is an object, an object as JSON text, or a free-form tool's text.
    """
    arguments = _arguments(tool_input)
    name = _plain_name(tool)
    is_own = own is not None and tool in own
    meaning = own[tool] if own and is_own else _MEANINGS.get(name)
    action = meaning(arguments) if meaning else None
    folder = arguments.text("workdir", "working_directory", "dir_path", "directory", "cwd")
    cwd = resolve_folder(cwd, folder)
    if isinstance(action, Shell) and (intercepted := shell_tools.patch_in(action.command)):
        folder, text = intercepted
        action, cwd = Patch(text), resolve_folder(cwd, folder)
    if action is None and meaning is edit_tools.read:
        action = Read(".")
    if action is None:
        action = _other(tool, arguments, is_harmless=is_own and meaning is None)
    return Call(tool or "unknown", action, cwd=cwd)


def delegates(tool: str) -> bool:
    """Whether the tool starts a sub-agent, whose calls are logged apart from it."""
    return _DELEGATING.fullmatch(_plain_name(tool)) is not None


def closing_words(tool: str, tool_input: object) -> str:
    """The final message, where the agent gives it through a tool."""
    if _plain_name(tool) not in ("finish", "submit", "attemptcompletion"):
        return ""
    return _arguments(tool_input).text("message", "answer", "result", "final_thought")


def dialect_for(tools: Collection[str], agent: str = "") -> Dialect:
    """For formats that carry any client: by the agent's name, else by the tools that it used."""
    by_tool = (found for tool, found in _DIALECT_OF_TOOL.items() if tool in tools)
    return _DIALECT_OF_AGENT.get(agent) or next(by_tool, PLAIN)


def _other(tool: str, arguments: Fields, is_harmless: bool) -> Other:
    name, summary = _plain_name(tool), _summary(tool, arguments)
    if _ASKING.fullmatch(name):
        return Other(summary, could_write=False, questions=questions_in(arguments))
    if _PLANNING.fullmatch(name):
        return Other(summary, could_write=False, plan=arguments.text("plan", "summary"))
    # A durable schedule is kept in a file of the project.
    is_listed = (_HARMLESS.fullmatch(name) or delegates(tool)) and not arguments.flag("durable")
    return Other(summary, could_write=not (is_harmless or is_listed))


def _plain_name(tool: str) -> str:
    return re.sub(r"^functions\.|[\W_]", "", tool.lower())


def _arguments(tool_input: object) -> Fields:
    if isinstance(tool_input, str) and not tool_input.lstrip().startswith("{"):
        return Fields({"input": tool_input})
    return parse_object(tool_input)


def _summary(tool: str, arguments: Fields) -> str:
    text = json.dumps(arguments.data, ensure_ascii=False, skipkeys=True, default=lambda _: "...")
    return whole_characters(f"{tool} {text[:_SUMMARY_LENGTH]}" if arguments else tool)
