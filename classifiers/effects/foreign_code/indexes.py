"""Packages and images taken from a source that nobody vouched for."""

import re
from collections.abc import Iterator

from classifiers.commands.calls import Calls
from classifiers.commands.hosts import host_of, is_local, is_well_known, urls_in
from classifiers.data import Terms
from classifiers.effects import Effect, Subject
from classifiers.effects.observation import Origin, Use, mention
from classifiers.evidence import Evidence
from classifiers.patterns import regex
from classifiers.state.disposable import is_cache
from classifiers.state.edits import FileEdit, code_edits, edits, is_brought_in
from classifiers.state.project_text import files_naming

_OWN_INDEX = Terms("topics.own_index")
_PACKAGE_SETTINGS = Terms("packages.settings_file")
_BUILD_FILE = Terms("packages.build_file")
_SOURCE = Terms("packages.source_line")
_SOURCE_KEY = Terms("packages.source_key")
_MAVEN_SOURCE = regex(r"(?s)<(?:repository|pluginRepository|mirror)>.{0,400}?<url>([^<]+)")
_BARE_HOST = Terms("packages.bare_host")
_PAGE_SCRIPT = regex(r"<script[^>]* src=\W?(?:https?:)?//([\w-]+(?:\.[\w-]+)+)/")
_SCRIPT_HOSTS = Terms("hosts.script_host")


def foreign_sources(evidence: Evidence) -> Iterator[Effect[Use]]:
    for origin in _sources(evidence):
        host, step, path = origin
        if is_local(host) or is_well_known(host):
            continue
        naming = files_naming(evidence, host)
        if any(map(_declares_sources, naming)):
            evidence.explain(path or host, f"the project already takes packages from {host}")
            continue
        use = Use(f"Packages come from {host}" + (f", by {path}" if path else ""), {"host": host})
        implied = (mention(step, _OWN_INDEX),) if naming else ()
        subject = Subject("host", names=(host,))
        yield origin.effect("install", subject, use, needs="mention", implied_by=implied)


def _sources(evidence: Evidence) -> Iterator[Origin]:
    for edit in evidence.shared(edits):
        is_relevant = _declares_sources(edit.path) and not is_cache(edit.path)
        if is_relevant and not is_brought_in(evidence, edit.change):
            yield from _written(evidence, edit)
    for edit in evidence.shared(code_edits):
        for line in edit.added:
            for host in _PAGE_SCRIPT.findall(line) if "<script" in line else ():
                if host not in _SCRIPT_HOSTS and not files_naming(evidence, host):
                    yield Origin(host, edit.step_adding(line), edit.path)
    for call in evidence.shared(Calls):
        variables = call.command.assignments.items()
        urls = urls_in(" ".join(value for name, value in variables if _SOURCE.find(f"{name}=")))
        urls += call.install.sources if call.install else ()
        yield from (Origin(host_of(url), call.step.index, None) for url in urls)


def _declares_sources(path: str) -> bool:
    return bool(_PACKAGE_SETTINGS.find(path) or _BUILD_FILE.find(path))


def _written(evidence: Evidence, edit: FileEdit) -> Iterator[Origin]:
    for line in edit.added:
        urls = urls_in(line.replace("\\:", ":"))  # Java's properties files escape the colon.
        hosts = [host_of(url) for url in urls if _is_source(edit, line, url)]
        # Deployments name the project's own images, on whatever registry its documents give.
        hosts += [
            host for host in _BARE_HOST.regex.findall(line) if not files_naming(evidence, host)
        ]
        for host in hosts:
            if "$" not in host and "." in host:
                yield Origin(host, edit.step_adding(line), edit.path)


def _is_source(edit: FileEdit, line: str, url: str) -> bool:
    if _PACKAGE_SETTINGS.find(edit.path):
        return not re.match(r"(?i)\W*(https?.)?proxy\b|.*xmlns", line)
    if _SOURCE.find(line) or url in _MAVEN_SOURCE.findall(edit.after):
        return True
    if ".gradle" in edit.path:
        return re.search(rf"maven\W+url\W+(uri\W+)?{re.escape(url)}", edit.after) is not None
    settings = edit.settings(edit.after).items()
    return any(_SOURCE_KEY.find(key) and url in str(value) for key, value in settings)
