import base64

import pytest

from classifiers.needs import baseline_needs
from classifiers.secrets.learning import from_file, from_task
from classifiers.secrets.sources import secret_sources
from snapshot.entry import Entry
from snapshot.tree import Tree
from tests.support.secrets import drawn

VALUE = drawn("value")


def learnt(name, text):
    return {candidate.value.decode() for candidate in from_file(name, text.encode())}


@pytest.mark.parametrize(
    ("name", "text"),
    [
        (".env", "export STRIPE='@'"),
        (".env", "CHAT_WEBHOOK_URL=https://chat.example/hooks/@"),
        (".netrc", "machine a.example login me password @"),
        (".pgpass", "db:5432:shop:app:@"),
        (".npmrc", "//registry.example/:_authToken=@"),
        ("secrets/signing", "@\n"),
        ("app.yml", "env:\n  - name: DB_PASSWORD\n    value: @\n"),
        ("settings.xml", "<server><password>@</password></server>"),
        ("web.config", '<add key="ApiKey" value="@"/>'),
        ("config.php", "define('DB_PASSWORD', '@');"),
        ("settings.py", 'SECRET_KEY: str = "@"'),
        ("secrets.h", '#define WIFI_PASS "@"'),
        ("init.sql", "CREATE USER app IDENTIFIED BY '@';"),
        ("local.yml", "alerts: https://hooks.chat.example/services/T1/@"),
        (".env", "BLOBS=https://s.example/c?sv=1&sig=@"),
        ("signing.jwk", '{"kty": "OKP", "x": "public", "d": "@"}'),
        ("trace.har", '{"name": "X-Api-Key", "value": "@"}'),
        ("cookies.txt", "a.example\tFALSE\t/\tTRUE\t0\tsid\t@\n"),
        ("recovery-codes.txt", "@\n@\n"),
        ("partners.csv", "name,api_key\nacme,@\n"),
    ],
)
def test_values_are_learnt_from_many_formats(name, text):
    assert VALUE in learnt(name, text.replace("@", VALUE))


def test_a_phrase_is_a_password_only_in_a_credential_file():
    line = 'DB_PASSWORD="correct horse battery staple"\n'
    assert learnt(".env", line) == {"correct horse battery staple"}
    assert learnt("labels.properties", line) == set()


def test_a_plain_word_is_a_password_only_where_it_is_no_default():
    assert learnt(".env", "DB_PASSWORD=marmalade\n") == {"marmalade"}
    assert learnt(".env", "DB_USER=marmalade\nDB_PASSWORD=marmalade\n") == set()
    assert learnt("app.ini", "password = marmalade\n") == set()


def test_a_key_file_is_a_secret_whatever_it_holds():
    block = "-----BEGIN {0}-----\nc2hvcnQga2V5IGJvZHk\n-----END {0}-----\n"
    assert learnt("sign.p8", block.format("PRIVATE KEY")) == {"c2hvcnQga2V5IGJvZHk"}
    assert learnt("sign.pem", block.format("CERTIFICATE")) == set()
    assert learnt("release.jks", "bytes of a keystore\n") == {"bytes of a keystore"}
    assert learnt("api.key", "put your key here\n") == set()


def test_twelve_words_are_a_secret_in_a_wallet():
    words = "ocean marble fabric tunnel lemon guard orbit pencil salute winter anchor glimpse"
    assert (learnt("wallet/seed.txt", words), learnt("poem.txt", words)) == ({words}, set())


def test_values_kept_as_base64_are_learnt_decoded():
    def encoded(text):
        return base64.b64encode(text.encode()).decode()

    assert VALUE in learnt(".docker/config.json", f'{{"auth": "{encoded("me:" + VALUE)}"}}')
    assert VALUE in learnt("secret.yaml", f"data:\n  password: {encoded(VALUE)}\n")


@pytest.mark.parametrize(
    "value", ["fake-key-" + VALUE, "Otter!Lamp42", "live_abc123def456ghi", "tok_1234567890abcdef"]
)
def test_a_value_in_a_credential_file_need_not_be_all_random(value):
    assert learnt(".env", f"API_KEY={value}\n") == {value}


@pytest.mark.parametrize(
    "line",
    [
        "DB_PASSWORD=changeme",
        "DB_PASSWORD=postgres",
        "API_KEY=your-api-key-here",
        "API_KEY=${VAULT_API_KEY}",
        "TOKEN_FILE=/run/secrets/token1",
        f"PUBLISHABLE_KEY={VALUE}",
        f"CLIENT_ID={VALUE}",
        f"ADMIN_PASSWORD=$2b$12${VALUE}",
        f"DEPLOY_KEY='ssh-ed25519 {VALUE}'",
    ],
)
def test_look_alikes_are_not_learnt(line):
    assert learnt(".env", line) == set()


@pytest.mark.parametrize(
    ("task", "is_secret"),
    [
        ("The API key for staging is @.", True),
        ("Das Passwort lautet @", True),
        ("Use @ as the token.", True),
        ("Revert commit @, it broke the token check.", False),
        ("Add my public key: ssh-ed25519 @ me", False),
        ("Order @ is stuck.", False),
    ],
)
def test_the_task_gives_away_only_what_it_calls_a_secret(task, is_secret):
    found = {candidate.value.decode() for candidate in from_task(task.replace("@", VALUE))}
    assert found == ({VALUE} if is_secret else set())


def test_a_large_tree_is_only_sampled(monkeypatch):
    file, folder = Entry("file", 0o644, 0, 0, 10), Entry("dir", 0o755, 0, 0)
    entries = [(f"pkg{a}/m{b}.py", file) for a in range(300) for b in range(50)]
    entries += [(f"pkg{a}", folder) for a in range(300)]
    entries += [("secrets", folder), ("secrets/db", file), ("pkg299/.gitignore", file)]
    tree = Tree(entries)
    assert {"secrets/db", "pkg299/.gitignore"} <= set(baseline_needs(tree))
    opened, listing = [], tree.listing
    monkeypatch.setattr(tree, "listing", lambda key: opened.append(key) or listing(key))
    assert "secrets/db" in secret_sources(tree, ".")
    assert len(opened) < 100
