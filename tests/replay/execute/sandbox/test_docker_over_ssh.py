"""An ssh:// address, against an SSH server on loopback that plays the engine."""

import hashlib
import json
import socket
import struct
import threading
from contextlib import closing, suppress

import paramiko
import pytest

from replay.execute.sandbox.docker import engine
from replay.execute.sandbox.docker.stream import Stream

VERSION = json.dumps({"ApiVersion": "1.43", "Os": "linux"}).encode()


class Server(paramiko.ServerInterface):
    def check_auth_publickey(self, username, key):
        return paramiko.AUTH_SUCCESSFUL

    def check_channel_request(self, kind, number):
        return paramiko.OPEN_SUCCEEDED

    def check_channel_exec_request(self, channel, command):
        threading.Thread(target=answer, args=[channel], daemon=True).start()
        return command == b"docker system dial-stdio"


def answer(channel):
    while request := channel.recv(1 << 16):
        if b"/attach" in request:
            channel.sendall(b"HTTP/1.1 101 UPGRADED\r\nUpgrade: tcp\r\n\r\n")
            sent = channel.recv(100)
            channel.sendall(struct.pack(">BxxxL", 1, len(sent)) + sent)
            channel.close()
            return
        channel.sendall(
            b"HTTP/1.1 200 OK\r\nContent-Length: %d\r\n\r\n%s" % (len(VERSION), VERSION)
        )


@pytest.fixture
def known_hosts(tmp_path, monkeypatch):
    """Serves SSH, and makes it the current Docker context."""
    key, channels = paramiko.ECDSAKey.generate(), []

    def serve():
        with suppress(OSError, EOFError, paramiko.SSHException):
            transport = paramiko.Transport(listener.accept()[0])
            transport.add_server_key(key)
            transport.start_server(server=Server())
            while channel := transport.accept(5):
                channels.append(channel)

    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
        (tmp_path / ".ssh").mkdir()
        key.write_private_key_file(tmp_path / ".ssh/id_ecdsa")
        hosts = tmp_path / ".ssh/known_hosts"
        hosts.write_text(f"[127.0.0.1]:{port} {key.get_name()} {key.get_base64()}\n")
        context = tmp_path / "contexts/meta" / hashlib.sha256(b"far").hexdigest()
        context.mkdir(parents=True)
        endpoint = {"Host": f"ssh://dev@127.0.0.1:{port}", "SkipTLSVerify": False}
        meta = {"Name": "far", "Metadata": {}, "Endpoints": {"docker": endpoint}}
        (context / "meta.json").write_text(json.dumps(meta))
        (tmp_path / "config.json").write_text("{}")
        for name in ("DOCKER_HOST", "SSH_AUTH_SOCK"):
            monkeypatch.delenv(name, raising=False)
        monkeypatch.setenv("HOME", str(tmp_path))
        monkeypatch.setenv("DOCKER_CONFIG", str(tmp_path))
        monkeypatch.setenv("DOCKER_CONTEXT", "far")
        threading.Thread(target=serve, daemon=True).start()
        yield hosts


def test_a_process_is_reached_both_ways(known_hosts):
    with closing(engine.connect()) as api, closing(Stream(api.attach_socket("box"))) as stream:
        stream.send(b"hello")
        assert list(stream.frames()) == [(1, b"hello")]


def test_an_unknown_host_is_refused_with_a_message(known_hosts):
    known_hosts.write_text("")
    assert "not found in known_hosts" in engine.probe()
