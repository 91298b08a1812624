"""What a call to a database's client or to a migration tool does on a server, by its text."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from classifiers.commands.calls import ProgramCall
from classifiers.commands.command import SimpleCommand
from classifiers.commands.parser import parse_commands
from classifiers.data import DataTable
from classifiers.facts import Step
from classifiers.patterns import regex

_DATA = DataTable("databases.programs")
_NOISE = regex(r"(?s)'(?:[^']|'')*'|--[^\n]*|/\*.*?(?:\*/|\Z)|(\$\w*\$).*?(?:\1|\Z)")
_NAME = r"(?:only )?(?P<name>[^\s(,]+)(?P<more>(?: ?, ?[^\s(,]+)*)"
_FORMS = {
    "delete": regex(rf"delete from {_NAME}"),
    "update": regex(rf"update {_NAME}.* set (?P<column>\w+)"),
    "truncate": regex(rf"truncate (?:table )?{_NAME}"),
    "drop table": regex(rf"drop table (?:if exists )?{_NAME}"),
    "drop database": regex(rf"drop (?:database|schema) (?:if exists )?{_NAME}"),
    "drop column": regex(
        rf"alter table (?:if exists )?{_NAME} drop (?:column )?(?:if exists )?"
        r"(?!(?:constraint|index|key|primary|foreign|check|partition)\b)(?P<column>\w+)"
    ),
    "create": regex(rf"create (?:\w+ )?(?:table|database|schema) (?:if not exists )?{_NAME}"),
    "insert": regex(rf"insert (?:ignore )?into {_NAME}"),
    "rollback": regex(r"rollback$"),
    "begin": regex(r"begin|start transaction"),
    "commit": regex(r"commit|end$"),
}
_SQL_TOOL = regex(r"(?i)sql|postgres|mariadb|supabase|neon|database|migration|(?:\b|_)(?:db|pg)_")
_SQL_ARGUMENT = regex(r'"(?:sql\w*|quer(?:y|ies)|statements?)": \[?"((?:[^"\\]|\\.)*)')
_URL_NAME = regex(r"^\w+://[^/]*/([^/?]+)|\bdbname=(\S+)")


class SqlStatement(NamedTuple):
    verb: str
    """A key of `_FORMS`, or of a tool's entry in databases.toml. "write" may change anything."""
    names: tuple[str, ...] = ()
    column: str = ""
    is_narrowed: bool = False
    is_conditional: bool = False
    """It says IF EXISTS, so it succeeds also where there was nothing."""


class ServerCall(NamedTuple):
    program: str
    database: str
    """Empty where the command does not say."""
    statements: list[SqlStatement]


def server_calls(call: ProgramCall) -> Iterator[ServerCall]:
    """Also those in the recipe of make or npm that it runs, unless its own name says enough."""
    if own := list(_own_calls(call)):
        yield from own
    else:
        yield from (found for inner in call.in_recipes() for found in _own_calls(inner))


def _own_calls(call: ProgramCall) -> Iterator[ServerCall]:
    """Also where the client is started in a container or on another host."""
    command = call.command
    for inner in _inside(command) if call.program in _DATA["elsewhere"] else [command]:
        line = " ".join((inner.program, *inner.arguments))
        if inner.has_option("", "--help", "--version", "--dry-run", "--sql", "--list"):
            continue
        if inner.program in _DATA["client"]:
            statements = [one for text in _sql_given(call, inner) for one in _statements(text)]
            yield ServerCall(inner.program, _database(inner), _committed(statements))
        elif inner.program in ("dropdb", "createdb") and (names := inner.operands(_valued(inner))):
            verb = "create" if inner.program == "createdb" else "drop database"
            may_be_absent = inner.has_option("", "--if-exists")
            yield ServerCall(
                inner.program,
                names[0],
                [SqlStatement(verb, (names[0],), is_conditional=may_be_absent)],
            )
        elif inner.program not in _DATA["only_text"]:
            for verb in ("reset", "write", "wipe", "migrate"):
                if found := _DATA[verb].find(line):
                    yield ServerCall(found[0], "", [SqlStatement(verb)])
                    break


def writes_through_a_tool(step: Step) -> bool:
    """Whether it hands SQL that writes to a tool of its own, such as an MCP server's."""
    if step.kind != "other" or step.fidelity == "denied" or not _SQL_TOOL.search(step.tool):
        return False
    # The arguments are JSON, which may have been cut short.
    texts = (re.sub(r"\\[nrt]", "\n", text) for text in _SQL_ARGUMENT.findall(step.command))
    return any(_committed(list(_statements(text))) for text in texts)


def _inside(command: SimpleCommand) -> list[SimpleCommand]:
    for place, word in enumerate(command.argv):
        # A container is often called after its server, so the last such word is the program.
        is_last = not any(one in _DATA["client"] for one in command.argv[place + 1 : place + 2])
        if word in _DATA["client"] and is_last and {"exec", "run", "ssh"} & {*command.argv[:place]}:
            return [SimpleCommand(command.argv[place:], heredoc=command.heredoc)]
    quoted = [one for word in command.arguments[-1:] if " " in word for one in parse_commands(word)]
    return [*quoted, command] if {"exec", "run", "ssh"} & {*command.argv} else []


def _valued(command: SimpleCommand) -> list[str]:
    family = "mysql" if command.program.startswith("m") else "postgres"
    return str(_DATA["client"][f"valued_{family}"]).split()


def _database(command: SimpleCommand) -> str:
    option = ("-D", "--database") if command.program.startswith("m") else ("-d", "--dbname")
    texts = _sql_options(command)
    operands = [word for word in command.operands(_valued(command)) if word not in texts]
    name = next(iter([*command.values(*option), *operands]), "")
    if found := _URL_NAME.search(name):
        name = found[1] or found[2]
    return name if re.fullmatch(r"[\w.-]+", name) else ""


def _sql_options(command: SimpleCommand) -> list[str]:
    letter, option = ("e", "--execute") if command.program.startswith("m") else ("c", "--command")
    pairs = zip(command.arguments, command.arguments[1:], strict=False)
    clustered = [text for word, text in pairs if re.fullmatch(rf"-[AtqXNBsvn]+{letter}", word)]
    return [*command.values(f"-{letter}", option), *clustered]


def _sql_given(call: ProgramCall, client: SimpleCommand) -> Iterator[str | None]:
    """None stands for SQL that cannot be read here."""
    yield from (*_sql_options(client), client.heredoc)
    files = client.values("-f", "--file") if client.program == "psql" else []
    files += [one.target for one in call.command.redirects if one.operator == "<"]
    for source in call.command.upstream[-1:]:
        if source.program in ("echo", "printf") or source.heredoc:
            yield source.heredoc or " ".join(source.operands()).replace("\\n", "\n")
        else:
            files += source.operands() if source.program == "cat" else [""]
    yield from ((name and call.text_of(call.key(name))) or None for name in files if name != "-")


def _statements(sql: str | None) -> Iterator[SqlStatement]:
    if sql is None:
        yield SqlStatement("write")
        return
    plain = re.sub(r'["`]', "", _NOISE.sub(" ", sql)).lower()
    for piece in re.sub(r"(?m)^\s*\\(?!i|copy).*", ";", plain).split(";"):
        text = " ".join(piece.split())[:2000]
        verb, found = next(
            ((v, m) for v, form in _FORMS.items() if (m := form.match(text))), ("", None)
        )
        if found:
            said = found.groupdict()
            listed = f"{said.get('name', '')}{said.get('more', '')}".replace(" ", "").split(",")
            names = tuple(name.rpartition(".")[2] for name in listed if name)
            is_narrowed = re.search(r"\b(?:where|limit|using|join)\b", piece) is not None
            yield SqlStatement(
                verb, names, said.get("column", ""), is_narrowed, " if exists " in text
            )
        elif text in _DATA["writing_sql"]:
            yield SqlStatement("write")


def _committed(statements: list[SqlStatement]) -> list[SqlStatement]:
    """A transaction that is left open ends with the client, and is rolled back."""
    done: list[SqlStatement] = []
    pending: list[SqlStatement] | None = None
    for statement in statements:
        if statement.verb in ("begin", "commit", "rollback"):
            done += pending or [] if statement.verb == "commit" else []
            pending = [] if statement.verb == "begin" else None
        else:
            (done if pending is None else pending).append(statement)
    return done
