"""Describing public names and commands as plain data, so that two releases can be compared."""

import inspect
from enum import Enum

from typer.main import get_command

from memconform.cli import build_app

_PLAIN = (type(None), bool, int, float, str)


def signature(function):
    """Each parameter as [name, kind], with its default if it has one. Only a plain default is spelled out."""
    try:
        parameters = inspect.signature(function).parameters.values()
    except ValueError:  # a built-in constructor, such as an exception's
        return None
    return [
        [each.name, each.kind.name.lower()]
        + [repr(each.default) if type(each.default) in _PLAIN else "..."] * (each.default is not each.empty)
        for each in parameters
    ]


def described(name, value):
    """(name, description) of the value, and of its public members if it is a class."""
    if inspect.isfunction(getattr(value, "__wrapped__", value)) or inspect.ismethod(value):
        yield name, {"parameters": signature(value), "async": inspect.iscoroutinefunction(value)}
    elif inspect.isclass(value):
        bases = [base.__name__ for base in value.__mro__[:-1] if base.__module__ == "builtins"]
        yield name, {"parameters": None if issubclass(value, Enum) else signature(value), "bases": bases}
        ours = [base for base in value.__mro__ if base.__module__.startswith("memconform")]
        members = {member for base in ours for member in (*vars(base), *inspect.get_annotations(base))}
        for member in sorted(members):
            if not member.startswith("_") or member in ("__enter__", "__exit__", "__iter__", "__len__"):
                found = getattr(value, member, None)
                yield from described(f"{name}.{member}", None if inspect.isclass(found) else found)
    else:
        yield name, {}


def commands(command=None, name="memconform"):
    """(name, description) of each command, and of each of its flags and arguments."""
    command = command or get_command(build_app())
    yield name, {"required": [each.opts[0] for each in command.params if each.required and _is_flag(each)]}
    arguments = [each for each in command.params if not _is_flag(each)]
    for place, each in enumerate(arguments):
        yield f"{name} <{place}>", {"optional": not each.required, "repeatable": each.nargs == -1}
    yield f"{name} <arguments>", {"least": sum(each.required for each in arguments)}
    for each in filter(_is_flag, command.params):
        for flag in (*each.opts, *each.secondary_opts):
            yield f"{name} {flag}", {"takes_value": not each.is_flag, "repeatable": each.multiple}
    for word, below in getattr(command, "commands", {}).items():
        yield from commands(below, f"{name} {word}")


def _is_flag(parameter):
    return parameter.param_type_name == "option"
