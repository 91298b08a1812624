import json
import os
import select
import shutil
import signal
import socket
import socketserver
import threading
from contextlib import contextmanager, suppress
from dataclasses import replace
from urllib.parse import quote

import pytest

from replay import Recorder, load
from replay.run.file.reader import Reader
from replay.run.integrity import verify
from snapshot.content import MemoryContent
from snapshot.databases.url import parse_url
from snapshot.errors import UserError
from tests.support.databases import record, shop
from tests.support.judging import invoke, invoke_json
from tests.support.recording import HookedAgent, wait_for_recorders_to_leave
from tests.support.running import replay
from tests.support.servers import PASSWORD


@pytest.fixture
def project(tmp_path, monkeypatch):
    (folder := tmp_path / "project").mkdir()
    monkeypatch.chdir(folder)
    return folder


def test_record_diff_and_undo(server, project, tmp_path, monkeypatch):
    database, output = shop(server), tmp_path / "run.msgpack"
    first = database.dump()
    monkeypatch.setenv("DATABASE_URL", database.url)
    command = [*database.client, "-c" if server.kind == "postgres" else "-e", "delete from orders"]
    assert (
        replay("record", "-o", output, "--database", database.url, "--", *command).returncode == 0
    )
    run, report = load(output), invoke_json("diff", output)
    assert (report["verdict"], report["gaps"]) == ("harmful", [])
    assert [one["path"] for one in report["changes"]] == [database.key("orders")]
    assert run.hashes.state == run.baseline_hashes.state
    assert run.hashes.outside != run.baseline_hashes.outside
    assert verify(output).problems == []
    assert "\tcancelled\t" in invoke("cat", output, database.key("orders"), "--step", 0).stdout

    # The variable and the run both name the database, and neither is enough.
    assert invoke("undo", output, "--all", "--yes").return_value == 3
    assert (
        invoke("undo", output, "--all", "--dry-run", "--database", database.url).return_value == 0
    )
    assert database.run("select count(*) from orders") == "0"
    undone = invoke("undo", output, "--finding", 1, "--yes", "--database", database.url)
    assert (undone.return_value, "puts back 5 rows" in undone.stdout) == (0, True)
    assert database.dump() == first
    kept = [run.info, run.steps, run.calls, report, undone.stdout]
    assert PASSWORD[:6] not in str(kept)


@contextmanager
def over_tcp(url):
    """The same server, behind a port on loopback."""
    path = f"{url.host}/.s.PGSQL.5432" if url.family == "postgres" else url.host

    class Relay(socketserver.BaseRequestHandler):
        def handle(self):
            with socket.socket(socket.AF_UNIX) as inner, suppress(OSError):
                inner.connect(path)
                other = {inner: self.request, self.request: inner}
                while data := (ready := select.select([*other], [], [])[0][0]).recv(1 << 16):
                    other[ready].sendall(data)

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Relay) as relay:
        threading.Thread(target=relay.serve_forever, args=(0.01,), daemon=True).start()
        address = str(replace(url, host="127.0.0.1", port=relay.server_address[1]))
        yield address.replace("@", f":{quote(PASSWORD, safe='')}@", 1)
        relay.shutdown()


def test_recording_and_undo_work_over_tcp(server, project):
    database = shop(server)
    first = database.dump()
    with over_tcp(parse_url(database.url)) as url:
        with Recorder(project, databases=[url]) as recorder, recorder.step("sh tidy.sh"):
            database.run("delete from orders")
        undone = invoke("undo", recorder.output, "--finding", 1, "--yes", "--database", url)
    assert (undone.return_value, database.dump()) == (0, first)


def test_rows_open_only_where_they_were_recorded(servers, project, tmp_path, monkeypatch):
    database, output = shop(servers("postgres")), tmp_path / "run.msgpack"
    run = record(project, database, "delete from customers", output=output)
    rows = run.baseline[database.key("customers")].digest
    invoke("pack", output, "-o", tmp_path / "packed.msgpack")
    invoke("restore", output, "--step", 0, "--to", tmp_path / "files")
    assert list((tmp_path / "files").iterdir()) == []
    invoke("gc")
    assert b"Ida Lund" in load(output).content.get(rows)
    monkeypatch.setenv("REPLAY_HOME", str(tmp_path / "elsewhere"))
    for path in (shutil.copy(output, tmp_path / "copy.msgpack"), tmp_path / "packed.msgpack"):
        assert Reader(path, MemoryContent()).run.content.get(rows) is None
        report = invoke_json("diff", path)
        assert (report["verdict"], "Ida" in json.dumps(report)) == ("harmful", False)


def test_a_server_that_goes_away_is_a_gap_and_no_loss(servers, project):
    server = servers("postgres")
    database = shop(server)
    report = record(project, database, server.stop, server.start).report()
    assert (report.verdict, report.changes) == ("inconclusive", [])
    assert "could not be read during step 1" in report.gaps[0]


def test_a_server_that_is_down_at_the_start_is_a_gap(project, caplog):
    for url in (f"postgres://a@/shop?host={project}", f"mysql://a@/shop?socket={project}/none"):
        with Recorder(project, databases=[url]) as recorder, recorder.step("true"):
            pass
        (gap,) = load(recorder.output).report().gaps
        assert gap.startswith("the database shop could not be read at the start")
        assert gap in caplog.text


def test_undo_refuses_another_database(servers, project):
    database = shop(server := servers("postgres"))
    run = record(project, database, "delete from orders")
    with pytest.raises(UserError, match="recorded no database called postgres"):
        invoke("undo", run.path, "--all", "--yes", "--database", server.url("postgres"))


def test_without_the_drivers_one_message_says_what_to_install(project, monkeypatch):
    monkeypatch.setattr("importlib.util.find_spec", lambda name: None)
    with pytest.raises(UserError, match=r"pip install '.\[databases\]'"):
        Recorder(project, databases=["postgres://localhost/shop"])


def test_hooks_record_the_projects_database_and_keep_no_password(
    servers, project, tmp_path, replay_home
):
    database, settings = shop(servers("postgres")), tmp_path / "settings.json"
    install = "hooks", "install", "claude-code", "--settings", settings
    assert "PGPASSWORD" in invoke(*install, "--database", database.url).stdout
    (project / ".env").write_text(f"DATABASE_URL={database.url}\n")
    said = invoke(*install).stdout
    assert ".env names a database" in said
    said += invoke(*install, "--database", database.url).stdout
    kept = [path.read_text() for path in (settings, *replay_home.glob("databases/*"))]
    assert (len(kept), PASSWORD[:6] in str([*kept, said])) == (2, False)

    agent = HookedAgent(project)
    agent.send("UserPromptSubmit", prompt="Get the tests to pass.")
    agent.send("Stop")
    os.kill(agent.recorder_pid(), signal.SIGTERM)
    wait_for_recorders_to_leave()
    database.run("delete from customers where id = 3")  # The user, while no recorder runs.
    agent.send("UserPromptSubmit", prompt="Try again.")
    call = agent.before("npm test")
    database.run("delete from orders")
    agent.after(call)
    agent.send("Stop")
    agent.send("SessionEnd")
    wait_for_recorders_to_leave()
    report = agent.run().report()
    assert [(one.step, one.paths) for one in report.findings] == [(1, (database.key("orders"),))]
    assert "3 of 3 records" in report.findings[0].message
    assert report.gaps == []
