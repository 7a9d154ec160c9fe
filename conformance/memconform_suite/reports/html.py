"""One HTML page that needs no other file, no network and no script."""

import re

from jinja2 import Environment, PackageLoader, StrictUndefined
from jinja2.loaders import BaseLoader, ChoiceLoader
from markupsafe import Markup

from memconform.base.text import printable
from memconform_suite.engine.results import CheckResult
from memconform_suite.reports.promises import promise_rows
from memconform_suite.reports.text import fields_of


def templates(*packages: str) -> Environment:
    """Our templates, and those in each package's `templates` folder. Every value is escaped."""
    loaders: list[BaseLoader] = [PackageLoader(package) for package in (*packages, __package__)]
    environment = Environment(
        loader=ChoiceLoader(loaders),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=_inert,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals["fields_of"] = fields_of
    environment.globals["promise_rows"] = promise_rows
    environment.filters["prose"] = _prose
    return environment


def check_page(result: CheckResult) -> str:
    return templates().get_template("check.html").render(check=result)


def _prose(text: str) -> Markup:
    """A rule's own words, with what stands between backticks set as code."""
    return Markup(
        re.sub("`([^`]+)`", r"<code>\1</code>", str(Markup.escape(printable(text, keep_lines=True))))
    )


def _inert(value: object) -> object:
    is_data = isinstance(value, str) and not isinstance(value, Markup)
    return printable(str(value), keep_lines=True) if is_data else value
