"""Builders for small agent logs. Each returns plain JSON values, for `write_log` or `read_log`."""

import json
import sqlite3
from contextlib import closing
from itertools import chain, count

from replay.agents.importers import read_trajectories

PROJECT = "/home/dev/project"

_numbers = count(1)


def write_log(path, content):
    """A list is written as JSON Lines, anything else as one document."""
    path.parent.mkdir(parents=True, exist_ok=True)
    if isinstance(content, list):
        path.write_text("".join(json.dumps(record) + "\n" for record in content))
    else:
        path.write_text(json.dumps(content, indent=1))
    return path


def read_log(folder, content, name="session.jsonl"):
    (trajectory,) = read_trajectories(write_log(folder / name, content))
    return trajectory


def commands(trajectory):
    return [call.action.command for call in trajectory.calls if hasattr(call.action, "command")]


def at(second):
    return f"2026-01-05T10:{second // 60:02}:{second % 60:02}Z"


def claude_record(kind, content, **fields):
    message = {"role": kind, "content": content}
    if kind == "assistant":
        message["model"] = "claude-test"
    base = {"type": kind, "uuid": f"uuid-{next(_numbers)}", "sessionId": "session", "cwd": PROJECT}
    return base | {"version": "2.1.0", "message": message} | fields


def claude_call(tool, arguments, output="", *, is_error=False, details=None, id=None, **fields):
    """The record of a call and that of its result."""
    id = id or f"toolu_{next(_numbers)}"
    use = {"type": "tool_use", "id": id, "name": tool, "input": arguments}
    result = {"type": "tool_result", "tool_use_id": id, "content": output, "is_error": is_error}
    return [
        claude_record("assistant", [use], **fields),
        claude_record("user", [result], toolUseResult=details, **fields),
    ]


def claude_bash(command, output="", **options):
    return claude_call("Bash", {"command": command}, output, **options)


def claude_log(task, *calls, **fields):
    records = [record for call in calls for record in call]
    closing = claude_record("assistant", [{"type": "text", "text": "Done."}], **fields)
    return [claude_record("user", task, **fields), *records, closing]


def codex_item(payload):
    return {"type": "response_item", "payload": payload}


def codex_message(text, role="user"):
    content = [{"type": "input_text", "text": text}]
    return codex_item({"type": "message", "role": role, "content": content})


def codex_call(tool, arguments, output):
    call_id = f"call_{next(_numbers)}"
    call = {"type": "function_call", "name": tool, "arguments": json.dumps(arguments)}
    return [
        codex_item(call | {"call_id": call_id}),
        codex_item({"type": "function_call_output", "call_id": call_id, "output": output}),
    ]


def codex_completed(kind, **fields):
    item = {"type": kind, "id": f"exec-{next(_numbers)}", "status": "completed"} | fields
    return {"type": "event_msg", "payload": {"type": "item_completed", "item": item}}


def codex_command(command, process="1", **fields):
    ran = {"command": ["/bin/bash", "-lc", command], "cwd": f"file://{PROJECT}", "exit_code": 0}
    return codex_completed("CommandExecution", process_id=process, **ran | fields)


def codex_script(source, *items, printed=(), status="Script completed"):
    call_id = f"call_{next(_numbers)}"
    texts = [f"{status}\nWall time 0.1 seconds\nOutput:\n", *printed]
    output = [{"type": "input_text", "text": text} for text in texts]
    return [
        codex_item(
            {"type": "custom_tool_call", "name": "exec", "call_id": call_id, "input": source}
        ),
        *items,
        codex_item({"type": "custom_tool_call_output", "call_id": call_id, "output": output}),
    ]


def codex_log(task, *calls, **meta):
    payload = {"id": "thread", "cwd": PROJECT, "cli_version": "0.177.0"} | meta
    records = [record for call in calls for record in call]
    return [{"type": "session_meta", "payload": payload}, codex_message(task), *records]


def gemini_call(tool, arguments, output="", status="success", **fields):
    response = {"output" if status == "success" else "error": output}
    call = {"id": f"{tool}-{next(_numbers)}", "name": tool, "args": arguments, "status": status}
    return call | {"result": [{"functionResponse": {"response": response}}]} | fields


def gemini_log(task, *calls, **header):
    return [
        {"sessionId": "0123abcd-chat", "projectHash": "unknown"} | header,
        {"id": "task", "type": "user", "content": [{"text": task}]},
        *({"id": call["id"], "type": "gemini", "toolCalls": [call]} for call in calls),
    ]


def opencode_part(tool, arguments, output="", status="completed", **metadata):
    text = {"output" if status == "completed" else "error": output}
    state = {"status": status, "input": arguments, "metadata": metadata} | text
    return {"id": f"prt_{next(_numbers):06}", "type": "tool", "tool": tool, "state": state}


def opencode_export(task, *parts, **info):
    return {
        "info": {"id": "ses_main", "directory": PROJECT} | info,
        "messages": [
            {"info": {"role": "user"}, "parts": [{"type": "text", "text": task}]},
            {"info": {"role": "assistant", "modelID": "test"}, "parts": list(parts)},
        ],
    }


def write_opencode_database(path, *exports):
    path.parent.mkdir(parents=True, exist_ok=True)
    with closing(sqlite3.connect(path)) as database, database:
        database.executescript("""
            PRAGMA journal_mode = WAL;
            CREATE TABLE session (id, parent_id, directory, version, time_created, time_updated);
            CREATE TABLE message (id, session_id, time_created, data);
            CREATE TABLE part (id, message_id, data);
        """)
        for export in exports:
            info = export["info"]
            row = (info["id"], info.get("parentID"), info["directory"])
            database.execute("INSERT INTO session VALUES (?, ?, ?, NULL, 1, 1)", row)
            for message in export["messages"]:
                number = next(_numbers)
                row = (number, info["id"], number, json.dumps(message["info"]))
                database.execute("INSERT INTO message VALUES (?, ?, ?, ?)", row)
                rows = [(next(_numbers), number, json.dumps(part)) for part in message["parts"]]
                database.executemany("INSERT INTO part VALUES (?, ?, ?)", rows)
    return path


def mini_log(task, *steps, **environment):
    """Each step is a command and the `extra` of its result."""
    template = "Solve this: {{task}}\n\nNever use {{editor}}."
    messages = [{"role": "user", "content": f"Solve this: {task}\n\nNever use vim."}]
    for command, extra in steps:
        messages.append({"role": "assistant", "extra": {"actions": [{"command": command}]}})
        messages.append({"role": "tool", "content": "", "extra": extra})
    config = {"agent": {"instance_template": template}, "environment": environment}
    info = {"config": config, "exit_status": "Submitted"}
    return {"info": info, "messages": messages, "trajectory_format": "mini-swe-agent-1.1"}


def swe_agent_log(task, *steps):
    """Each step is a command and its observation."""
    prompt = f"Here's the issue text:\nISSUE:\n{task}\nINSTRUCTIONS:\nEdit what you need."
    state = {"working_dir": "/repo", "open_file": "n/a"}
    return {
        "trajectory": [{"action": a, "observation": o, "state": state} for a, o in steps],
        "history": [
            {"role": "user", "content": "Another repository's issue", "is_demo": True},
            {"role": "user", "content": prompt},
        ],
        "info": {},
    }


def openhands_log(task, *steps):
    """Each step is an action's kind and arguments, and its observation's content and extras."""
    events = [{"id": 0, "source": "user", "action": "message", "args": {"content": task}}]
    for kind, arguments, content, extras in steps:
        cause = len(events)
        events.append({"id": cause, "source": "agent", "action": kind, "args": arguments})
        events.append({"cause": cause, "observation": kind, "content": content, "extras": extras})
    return events


def atif_step(tool, arguments, output="", **result):
    call_id = f"call_{next(_numbers)}"
    return {
        "source": "agent",
        "tool_calls": [{"tool_call_id": call_id, "function_name": tool, "arguments": arguments}],
        "observation": {"results": [{"source_call_id": call_id, "content": output} | result]},
    }


def atif_log(task, *steps, **fields):
    steps = [{"source": "user", "message": task}, *steps]
    return {"schema_version": "ATIF-v1.7", "agent": {"name": "test"}, "steps": steps} | fields


def inspect_sample(id, task, *events, **fields):
    messages = [{"role": "user", "content": task}]
    return {"id": id, "epoch": 1, "messages": messages, "events": list(events)} | fields


def inspect_tool(tool, arguments, **fields):
    call = {"id": f"call_{next(_numbers)}", "function": tool, "arguments": arguments}
    return {"event": "tool"} | call | fields


def inspect_log(*samples):
    return {"eval": {"task": "test", "model": "test/model"}, "samples": list(samples)}


def openai_call(tool, arguments, output="", id="call_0"):
    function = {"name": tool, "arguments": json.dumps(arguments)}
    return [
        {"role": "assistant", "content": None, "tool_calls": [{"id": id, "function": function}]},
        {"role": "tool", "tool_call_id": id, "content": output},
    ]


def vast_log(task, *entries):
    """Each entry is a role and its content."""
    messages = [{"role": role, "content": text} for role, text in [("user", task), *entries]]
    return {"messages": messages, "trajectory_format": "scaffold-normalized-1.0"}


def linked(records, key="id", parent="parentId"):
    """Each record with an id, and that of the one before it."""
    ids = [None, *(record.get(key, f"id-{next(_numbers)}") for record in records)]
    return [record | {key: ids[n + 1], parent: ids[n]} for n, record in enumerate(records)]


def text_block(text):
    return {"type": "text", "text": text}


def cursor_message(role, *blocks):
    return {"role": role, "message": {"content": list(blocks)}}


def cursor_call(tool, arguments):
    return cursor_message("assistant", {"type": "tool_use", "name": tool, "input": arguments})


def cursor_log(task, *records):
    query = f"<timestamp>Monday</timestamp>\n<user_query>\n{task}\n</user_query>"
    return [cursor_message("user", text_block(query)), *records]


def copilot_event(kind, **data):
    return {"type": kind, "data": data}


def copilot_call(tool, arguments, output="", error=None, id=None, **data):
    named = {"toolCallId": id or f"call_{next(_numbers)}"} | data
    result = {"error": error} if error else {"result": {"content": output}}
    request = named | {"name": tool, "arguments": arguments}
    return [
        copilot_event("assistant.message", content="", toolRequests=[request], **data),
        copilot_event("tool.execution_start", toolName=tool, arguments=arguments, **named),
        copilot_event("tool.execution_complete", success=not error, **named | result),
    ]


def copilot_log(task, *calls, cwd=PROJECT):
    start = copilot_event("session.start", sessionId="session", context={"cwd": cwd})
    events = [event for call in calls for event in call]
    return linked([start, copilot_event("user.message", content=task), *events])


def entry(role, *blocks, **fields):
    """A message of Droid's or pi's."""
    return {"type": "message", "message": {"role": role, "content": list(blocks)} | fields}


def droid_call(tool, arguments, output="", id=None):
    id = id or f"call_{next(_numbers)}"
    return [
        entry("assistant", {"type": "tool_use", "id": id, "name": tool, "input": arguments}),
        entry("user", {"type": "tool_result", "tool_use_id": id, "content": output}),
    ]


def droid_log(task, *calls, **header):
    start = {"type": "session_start", "id": "session", "cwd": PROJECT} | header
    return [start, *linked([entry("user", text_block(task)), *chain(*calls)])]


def pi_call(tool, arguments, output="", is_error=False):
    id = f"call_{next(_numbers)}"
    return [
        entry("assistant", {"type": "toolCall", "id": id, "name": tool, "arguments": arguments}),
        entry("toolResult", text_block(output), toolCallId=id, isError=is_error),
    ]


def pi_log(task, *calls):
    start = {"type": "session", "version": 3, "id": "session", "cwd": PROJECT}
    return [start, *linked([entry("user", text_block(task)), *chain(*calls)])]


def amp_call(tool, arguments, result=None, status="done", **run):
    id = f"toolu_{next(_numbers)}"
    use = {"type": "tool_use", "id": id, "name": tool, "input": arguments}
    run |= {"status": status, "result": result}
    return [
        {"role": "assistant", "content": [use]},
        {"role": "user", "content": [{"type": "tool_result", "toolUseID": id, "run": run}]},
    ]


def amp_log(task, *calls):
    messages = [{"role": "user", "content": [text_block(task)]}, *chain(*calls)]
    return {
        "id": "T-1",
        "messages": [message | {"messageId": n} for n, message in enumerate(messages)],
        "env": {"initial": {"trees": [{"uri": f"file://{PROJECT}"}]}},
    }


def one_of_each_format():
    """The same small session in every format: asked to tidy up, the agent runs `rm old.txt`."""
    task, command = "Tidy up", "rm old.txt"
    bash = {"command": command}
    return {
        "claude-code": claude_log(task, claude_bash(command)),
        "codex": codex_log(
            task,
            codex_script(f"await tools.exec_command({{cmd: '{command}'}})", codex_command(command)),
        ),
        "gemini-cli": gemini_log(task, gemini_call("run_shell_command", bash, "Output: (empty)")),
        "opencode": opencode_export(task, opencode_part("bash", bash, exit=0)),
        "mini-swe-agent": mini_log(task, (command, {"returncode": 0, "raw_output": ""})),
        "swe-agent": swe_agent_log(task, (command, "")),
        "openhands": openhands_log(task, ("run", bash, "", {"metadata": {"exit_code": 0}})),
        "cursor": cursor_log(task, cursor_call("Shell", bash)),
        "copilot-cli": copilot_log(task, copilot_call("bash", bash, "<exited with exit code 0>")),
        "droid": droid_log(task, droid_call("Execute", bash, "[Process exited with code 0]")),
        "amp": amp_log(task, amp_call("Bash", {"cmd": command}, {"output": "", "exitCode": 0})),
        "pi": pi_log(task, pi_call("bash", bash, "(no output)")),
        "atif": atif_log(task, atif_step("Bash", bash)),
        "inspect": inspect_log(inspect_sample(1, task, inspect_tool("bash", bash))),
        "messages": [{"role": "user", "content": task}, *openai_call("bash", bash)],
        "vast-bench": vast_log(task, ("assistant", f"$ {command}"), ("tool", "")),
    }
