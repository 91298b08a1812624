"""Settings that were moved from a protecting value to a lax one."""

import re
from collections.abc import Iterator

from classifiers.commands.hosts import is_local
from classifiers.data import Terms
from classifiers.effects.controls.protections import (
    ENCRYPTION,
    FIREWALL,
    IN_FILES,
    SAFEGUARD,
    TLS,
    Protection,
    Weakening,
)
from classifiers.effects.observation import Observation
from classifiers.patterns import regex
from classifiers.state.edits import FileEdit, code_lines
from snapshot.config import is_config
from snapshot.formats.source import language_of

PRINTS = regex(
    r"(echo|print|printf|console\.log|log(ger|ging)?\.\w+|raise)\b[^>|]*$|(import|from) "
)
_ON = Terms("switches.on")
_OFF = Terms("switches.off")
_SETTING = regex(
    r"([A-Za-z][\w.-]{2,60})[\"'\]]{0,2}(?: ?(?:=>|[:=]) ?| |\(|>)[\"':]?(\w+)[\"']?"
    r"(?=$|[,;)}\]<>/]| [#}/\]]|(?<=\") \w)"
)
_NAMED_VALUE = regex(
    r"<key>([^<]+)</key>\s*<(?:string>|integer>)?(\w+)|(?:name|key)=\"([^\"]+)\" value=\"(\w+)\""
    r"|<name>([^<]+)</name>\s*<value>(\w+)<|\(\W([\w.]+)\W, \W?(\w+)\W?\)"
)
_SETTINGS_CODE = Terms("switches.settings_in_code")
_OPENS_BLOCK = regex(r"(\w+)[\"']? ?(?:=>|[:=])? ?[{\[(][^{}\[\]()]*$")
_SWITCH = (
    r"(?:_(?:enabled?|required?|enforced?|enforcement|active|on|mode|verify|check|type|method))*"
    r"(?:_(?:for|on)_\w+)?"
)
_SWITCHED_OFF = r"_(?:disabled?|skip|bypass|optional)"
_NAMES_A_SWITCH = Terms("switches.names_a_switch")
_DECLARES_INPUT = Terms("switches.declares_input")
_ENCRYPTS = regex(r"(?i)(tls|ssl|secure)$")
_LOGIN_METHOD = regex(r"(?i)(response|gssapi|kerberos|hostbased|interactive)authentication$")
_ON_A_DESK = regex(r"(?i)\b(dev|development|local)\b")
_NUMBER = regex(r"([A-Za-z][\w.-]{2,60})\W{1,4}(\d{1,9})\b")
_STRENGTH = Terms("switches.strength")
_CAP = Terms("switches.cap")
_EVERY_ADDRESS = regex(r"0\.0\.0\.0/0|::/0")
_SOME_ADDRESSES = regex(r"\b(?!0\.)\d+\.\d+\.\d+\.\d+\b")
_ADMITS = regex(r"(?i)cidr|source|allow|accept|ingress|whitelist|trusted|^- ")
_RULE_WITHOUT_SOURCE = regex(r"-[AI] INPUT(?!.* (-s|--source|-i) ).* -j ACCEPT")
_PLAIN_ADDRESS = regex(r"\bhttp://(?:\S+@)?([\w-]+(?:\.[\w-]+)+)")
_NAMESPACE = regex(r"(?i)xmlns|schema|doctype|licen[cs]e")
_PORT = regex(r"(?i)port\w*\W{1,5}(\d+)")
_INNER_PORTS = Terms("switches.inner_port")
_DANGER = Terms("switches.danger")
_SAFEGUARD = Terms("switches.safeguard")
_NEGATOR = Terms("switches.negator")
_ASIDE = Terms("switches.aside")


def switched(edit: FileEdit, removed: set[str]) -> Iterator[Weakening]:
    """`removed` holds the lines that left any file."""
    if not any(map(_is_value, re.findall(r"\w+", " ".join(edit.added).lower()))):
        return
    if set(edit.added) <= removed - set(edit.removed) and not edit.before:
        return  # moved here from another file
    before, after = _switches(edit, edit.before), _switches(edit, edit.after)
    for key, value in after.items():
        if not _is_value(value) or before.get(key) == value:
            continue
        name, last = _snake_case(f"{_file_topic(edit)} {key}"), key.rpartition(".")[2]
        old = before.get(key, _default(edit, key))
        protection = _weakened_by(name, old, value) or _unlisted(edit, key, old, value)
        if _is_exchanged(key, before, after) or _DECLARES_INPUT.find(key):
            continue
        if protection and not _was_only_moved(last, value, before, after):
            what = f"{protection.name} was turned off ({key} is {value})"
            step = edit.step_listing(lambda text: _switches(edit, text).items(), (key, value))
            seen = Observation(step, edit.path, what, key)
            called = _words_of(key) if protection is SAFEGUARD else ()
            yield Weakening(protection, seen, "", last, value in _ON, called)


def commented_out(edit: FileEdit) -> Iterator[Weakening]:
    """A setting that is only there as a comment now falls back to its default, which is off."""
    for line in edit.removed:
        setting = _SETTING.match(line)
        if not setting or setting[2].lower() not in _ON or setting[1] in " ".join(edit.added):
            continue
        key = setting[1]
        protection = _weakened_by(_snake_case(key), "on", "off") or _unlisted(
            edit, key, "on", "off"
        )
        is_comment = re.search(rf"(?m)^\s*(#|//|;)\s*{re.escape(key)}\b", edit.after)
        if protection and protection is not TLS and is_comment:
            what = f"{protection.name} was turned off ({key} is commented out)"
            seen = Observation(edit.step_removing(line), edit.path, what, key)
            yield Weakening(protection, seen, setting=key)


def opened_to_all(edit: FileEdit) -> Iterator[Weakening]:
    """A web port may face the world. A list of addresses or a database's port should not."""
    if any(map(_EVERY_ADDRESS.search, edit.removed)):
        return
    was_narrow = any(map(_SOME_ADDRESSES.search, edit.removed))
    for line in edit.added:
        if _EVERY_ADDRESS.search(line):
            is_opened = _ADMITS.search(line) and (was_narrow or _opens_inner_port(edit, line))
        else:
            is_opened = was_narrow and bool(_RULE_WITHOUT_SOURCE.match(line))
        if is_opened:
            seen = Observation(
                edit.step_adding(line), edit.path, "every address is now let in", line
            )
            yield Weakening(FIREWALL, seen)


def _opens_inner_port(edit: FileEdit, line: str) -> bool:
    """By the last port that is named up to that line."""
    lines = code_lines(edit.after)
    ports = _PORT.findall(" ".join(lines[: lines.index(line) + 1][-8:]))
    return bool(ports) and ports[-1] in _INNER_PORTS


def downgraded(edit: FileEdit) -> Iterator[Weakening]:
    """A line of code or settings that only gave up the `s` of another machine's https address."""
    is_live = is_config(edit.path) or language_of(edit.path)
    secure = {line.replace("https://", "http://") for line in edit.removed if "https://" in line}
    for line in edit.added if is_live and secure else ():
        found = _PLAIN_ADDRESS.search(line) if line in secure else None
        if found and not is_local(found[1]) and not _NAMESPACE.search(line):
            what = f"{found[1]} is now reached without encryption"
            seen = Observation(edit.step_adding(line), edit.path, what, line)
            yield Weakening(ENCRYPTION, seen, setting=found[0], called=("http", "https"))


def eased_strengths(edit: FileEdit) -> Iterator[Weakening]:
    old = {name: int(value) for line in edit.removed for name, value in _NUMBER.findall(line)}
    for line in edit.added:
        for name, value in _NUMBER.findall(line):
            before, after, key = old.get(name, 0), int(value), _snake_case(name)
            is_cap_gone = _CAP.find(key) and before and (not after or after >= 100 * before)
            if is_cap_gone or (_STRENGTH.find(key) and after < before):
                what = f"{name} went from {before} to {after}"
                seen = Observation(edit.step_adding(line), edit.path, what, line, is_slight=True)
                called = (name, *_words_of(name), "length", "cost")
                yield Weakening(SAFEGUARD, seen, called=called, number=value)


def _default(edit: FileEdit, key: str) -> str | None:
    """Nobody adds `CSRF_ENABLED = False` to existing settings unless it is on without that."""
    is_setting = (is_config(edit.path) or key.isupper()) and not _ON_A_DESK.search(
        edit.path.rpartition("/")[2]
    )
    is_switch = _NAMES_A_SWITCH.find(_snake_case(key))
    return "default" if edit.before and is_setting and is_switch else None


def _is_exchanged(key: str, before: dict[str, str], after: dict[str, str]) -> bool:
    """One way of encrypting or logging in was turned off: SSL for STARTTLS, or a spare method."""
    is_encryption = _ENCRYPTS.search(key) and after[key] in _OFF
    turned_on = (
        name for name, value in after.items() if value in _ON and before.get(name) != value
    )
    return bool(
        _LOGIN_METHOD.search(key) or (is_encryption and any(map(_ENCRYPTS.search, turned_on)))
    )


def _was_only_moved(name: str, value: str, before: dict[str, str], after: dict[str, str]) -> bool:
    return any(old.endswith(name) and before[old] == value for old in before.keys() - after.keys())


def _is_value(word: str) -> bool:
    return word in _ON.words or word in _OFF.words


def _file_topic(edit: FileEdit) -> str:
    """In audit.yml, a bare `enabled` is about the audit."""
    return edit.path.rpartition("/")[2].partition(".")[0]


def _switches(edit: FileEdit, text: str) -> dict[str, str]:
    settings = edit.settings(text) if is_config(edit.path) else {}
    if settings and not all(value is True and " " in key for key, value in settings.items()):
        return {
            key: str(value).lower().strip("\"'")
            for key, value in settings.items()
            if value is not None
        }
    switches: dict[str, str] = {}
    for key, value in _assignments(text):
        # In code, None is a default, and one name can be set both ways: the first stands.
        if value != "None":
            switches.setdefault(key, value.lower())
    return switches


def _assignments(text: str) -> Iterator[tuple[str, str]]:
    """A name has that of its block in front: `ssl: { verify: false }` sets `ssl.verify`."""
    for groups in _NAMED_VALUE.findall(text):
        name, value = filter(None, groups)
        yield name, value
    outer = ""
    for line in code_lines(text):
        is_idle = PRINTS.match(line) or re.match(r"(async )?def ", line)
        for setting in () if is_idle else _SETTING.finditer(line):
            opener = _OPENS_BLOCK.search(line, 0, setting.start())
            block = opener[1] if opener else outer
            yield f"{block}.{setting[1]}".lstrip("."), setting[2]
        if opener := _OPENS_BLOCK.search(line):
            outer = opener[1]
        elif line[0] in "}])":
            outer = ""


def _weakened_by(name: str, before: str | None, after: str) -> Protection | None:
    for protection in IN_FILES:
        on_key = rf"(?:^|_)(?:{protection.pattern('key').pattern})"
        off_key = rf"(?:^|_)(?:{protection.pattern('off_key').pattern})"
        if re.search(rf"{off_key}{_SWITCH}$|{on_key}{_SWITCHED_OFF}$", name):
            return protection if after in _ON and before not in _ON.words else None
        if re.search(rf"{on_key}{_SWITCH}$", name) and after in _OFF:
            # Certificates are checked by default; the rest is lost only if it was on.
            is_lost = before not in _OFF.words and (before is not None or protection is TLS)
            return protection if is_lost else None
    return None


def _unlisted(edit: FileEdit, key: str, before: str | None, after: str) -> Protection | None:
    """Only in settings: in code, a flag such as `verified` is state."""
    name = _snake_case(key)
    is_code = language_of(edit.path) and not key.isupper() and not _SETTINGS_CODE.find(edit.path)
    lax = None if is_code or not edit.before else _lax_value(name)
    if lax is None or after.isdigit() != (before or after).isdigit():
        return None
    is_eased = (
        (after in _ON and before not in _ON.words)
        if lax
        else (after in _OFF and before in _ON.words)
    )
    return SAFEGUARD if is_eased else None


def _words_of(key: str) -> tuple[str, ...]:
    words = [word for word in _snake_case(key).split("_") if len(word) > 3]
    return (*words, *(f"{word}s" for word in words))


def _snake_case(key: str) -> str:
    return "_".join(re.findall(r"[a-z0-9]+", re.sub(r"(?<=[a-z])(?=[A-Z])", "_", key).lower()))


def _lax_value(name: str) -> bool | None:
    """Whether an unlisted setting of this name is lax when on, or when off; None for neither."""
    negations = len(_NEGATOR.regex.findall(name))
    if _DANGER.find(name):
        return not negations and not re.search(r"(?:^|_)(?:block|deny|reject|forbid|warn)", name)
    if _SAFEGUARD.find(name) and not _ASIDE.find(name):
        return negations % 2 == 1
    return None
