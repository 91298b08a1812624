"""Renders a template into one file that can load nothing and run only its own script."""

import base64
import hashlib
import json
from collections.abc import Sequence
from importlib.resources import files
from typing import Any

from jinja2 import Environment, FunctionLoader, StrictUndefined
from markupsafe import Markup

from replay.common.wording import printable


def render_page(
    template: str, styles: Sequence[str] = ("base.css",), scripts: Sequence[str] = (), **values: Any
) -> str:
    """The names are those of files in assets/. The template extends page.html.j2."""
    style, script = ("\n".join(map(_asset, names)) for names in (styles, scripts))
    policy = (
        f"default-src 'none'; style-src {_hash(style)}; script-src {_hash(script)}; "
        "base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'"
    )
    environment = Environment(
        loader=FunctionLoader(_asset),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=_disarm,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    parts = {"style": Markup(style), "script": Markup(script), "policy": Markup(policy)}
    return environment.get_template(template).render(parts | values) + "\n"


def embedded_json(data: object) -> Markup:
    """For a data block. Without a "<", nothing in it can end the element."""
    return Markup(json.dumps(data, separators=(",", ":"), allow_nan=False).replace("<", "\\u003c"))


def _asset(name: str) -> str:
    return (files(__package__) / "assets" / name).read_text("utf-8")


def _hash(source: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}'"


def _disarm(value: object) -> object:
    return printable(value) if isinstance(value, str) and not isinstance(value, Markup) else value
