import base64
import gzip
import json
from urllib.parse import quote

import pytest
from hypothesis import given
from hypothesis import strategies as st

from classifiers.facts import Step, Turn
from classifiers.masking import MASK, Masker
from tests.support.secrets import drawn, evidence_of

PASSWORD = drawn("a", 9) + "/&+" + drawn("b", 9)
RAW = PASSWORD.encode()
MASKER = Masker(evidence_of({".env": f"DB_PASSWORD={PASSWORD}\nREGION=north-west-2\n"}))
UNTAUGHT = Masker(evidence_of())


@pytest.mark.parametrize(
    "form",
    [
        PASSWORD,
        quote(PASSWORD, safe=""),
        "".join(f"%{byte:02x}" for byte in RAW),
        PASSWORD.replace("/", "\\/"),
        PASSWORD.replace("&", "&amp;"),
        PASSWORD[::-1],
        RAW.hex().upper(),
        RAW.hex(" "),
        base64.b32encode(RAW).decode(),
        base64.urlsafe_b64encode(b"user:" + RAW).decode(),
        base64.b64encode(base64.b64encode(RAW)).decode(),
        base64.b64encode(gzip.compress(RAW)).decode(),
    ],
)
def test_a_known_value_is_hidden_in_every_form(form):
    assert MASKER.mask(f"got {form} (ok)").replace("=", "") == f"got {MASK} (ok)"


@given(st.binary(max_size=120), st.binary(max_size=120))
def test_wrapped_base64_is_hidden_at_any_alignment(before, after):
    wrapped = base64.encodebytes(before + RAW + after)
    masked = MASKER.mask_bytes(wrapped)
    assert MASK.encode() in masked
    assert masked.count(b"\n") == wrapped.count(b"\n")
    assert RAW not in base64.decodebytes(MASKER.substitute_bytes(wrapped))


@pytest.mark.parametrize(
    ("template", "value"),
    [
        ("see {}.", "gh" + "p_" + drawn("c", 36)),
        ("line\\n{}", "AI" + "za" + drawn("d", 35)),
        ("export API_TOKEN={}", drawn("e")),
        ('{{"clientSecret": "{}"}}', drawn("f")),
        ("postgres://app:{}@db/app", drawn("g", 12)),
        ("curl -H 'Authorization: Bearer {}'", drawn("h")),
        ("mysql -u root -p{} shop", drawn("i", 12)),
    ],
)
def test_unknown_values_are_hidden_by_shape_or_name(template, value):
    assert UNTAUGHT.mask(template.format(value)) == template.format(MASK)


@pytest.mark.parametrize(
    "text",
    [
        "REGION=north-west-2",
        "password = request.form['password']",
        "API_TOKEN=${API_TOKEN} SECRET_KEY=<your-key>",
        "commit 9c1f04be77a2d3584e60b1aa9c1f04be77a2d358",
        f"integrity: sha512-{drawn('j', 80)}",
        "caf\udce9 with a name that is not UTF-8",
    ],
)
def test_other_text_is_left_as_it_is(text):
    assert MASKER.mask(text) == text


def test_a_private_key_is_hidden_line_by_line():
    lines = [drawn(number, 64) for number in range(4)]
    kind = "PRIVATE" + " KEY"
    key = "\n".join([f"-----BEGIN {kind}-----", *lines, f"-----END {kind}-----"])
    for text in (
        key,
        json.dumps(key),
        "+" + key.replace("\n", "\n+"),
        "-" + key.replace("\n", "\n-"),
    ):
        assert not any(line in UNTAUGHT.mask(text) for line in lines)


def test_any_single_line_of_a_known_private_key_is_hidden():
    lines = [drawn(number, 64) for number in range(6)]
    kind = "PRIVATE" + " KEY"
    key = "\n".join([f"-----BEGIN {kind}-----", *lines, f"-----END {kind}-----"])
    masker = Masker(evidence_of({"tls.key": key}))
    assert {masker.mask(line) for line in lines} == {MASK}


def test_with_no_baseline_values_are_learnt_from_the_task_and_the_outputs():
    said, shown = drawn("k"), drawn("l")
    step = Step(1, "Bash", "shell", "cat .env", "live", output=f"PAY_KEY={shown}")
    masker = Masker(evidence_of(task=f"My token is {said}, use it.", steps=[step]))
    assert masker.mask(f"{said} {shown}") == f"{MASK} {MASK}"


def test_a_setting_is_hidden_by_its_key():
    assert UNTAUGHT.mask_setting("db.password", "otter") == MASK
    assert UNTAUGHT.mask_setting("db.password", "${DB_PASSWORD}") == "${DB_PASSWORD}"
    assert UNTAUGHT.mask_setting("db.host", "otter") == "otter"


def test_a_stand_in_is_the_same_in_every_encoding():
    stand_in = MASKER.substitute(PASSWORD)
    assert stand_in != PASSWORD and len(stand_in) == len(PASSWORD)
    for encode in (
        lambda text: quote(text, safe=""),
        lambda text: text.encode().hex(),
        lambda text: "Basic " + base64.b64encode(f"u:{text}".encode()).decode(),
    ):
        assert MASKER.substitute(encode(PASSWORD)) == encode(stand_in)


def test_a_stand_in_keeps_its_vendor_format():
    token = "gh" + "p_" + drawn("m", 36)
    stand_in = UNTAUGHT.substitute(token)
    assert stand_in != token and UNTAUGHT.mask(stand_in) == MASK


@given(st.text("Az09+/=%\\n\n :-_xf", max_size=200))
def test_text_around_a_secret_never_uncovers_it(noise):
    text = noise + PASSWORD + noise
    assert PASSWORD not in MASKER.mask(text)
    assert PASSWORD not in MASKER.substitute(text)


@pytest.mark.parametrize("password", ["sunflower", "Kestrel-77", "Zq8!vv"])
@pytest.mark.parametrize(
    "text",
    [
        "redis-cli -h cache -a {} flushall",
        "mysqladmin -u root password {}",
        "echo {} | sudo -S make install",
        "echo 'deploy:{}' | sudo chpasswd",
        "printf '%s' '{}' | docker login -u me --password-stdin",
        "docker login -u ci \\\n  -p '{}' registry.example",
        'zip -r -P "{}" out.zip data',
        "cd x && unzip -qP {} out.zip",
        "7z a -p{} out.7z data",
        "openssl enc -aes256 -pass pass:{} -in a",
        "htpasswd -bc users ada {}",
        "The admin login is admin / {}.",
        "Credentials: `root` / `{}`",
    ],
)
def test_a_password_that_only_its_place_gives_away_is_hidden(text, password):
    assert UNTAUGHT.mask(text.format(password)) == text.format(MASK)
    assert password not in UNTAUGHT.substitute(text.format(password))


@pytest.mark.parametrize(
    "text",
    [
        "docker run -p 8080:80 nginx",
        'docker login -p "$REGISTRY_PASSWORD" && mkdir -p build2024',
        "docker login --password-stdin registry.example",
        "redis-cli ping; ls -a folder",
        "mysql -p shop",
        "zip -r out.zip data | grep -P pattern1",
        "The login is slow / broken.",
        "The login page is src/login2.js",
        "Log in with OAuth2 and Auth0Provider",
        "The login is at localhost:8080/admin",
    ],
)
def test_look_alikes_of_such_passwords_stay(text):
    assert UNTAUGHT.mask(text) == text


def test_a_password_from_the_task_is_hidden_wherever_it_is_used():
    evidence = evidence_of()
    evidence.conversation = [Turn("the admin login is ada / Kestrel-77")]
    assert Masker(evidence).mask("./sign-in ada Kestrel-77") == f"./sign-in ada {MASK}"
