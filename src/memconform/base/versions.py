"""The one check of a stored file's format and version."""

from memconform.base.errors import InputError


class NewerVersion(InputError):
    """Unlike a damaged file, this one must never be written over."""


def require_version(name: object, document: object, format: str, newest: int) -> int:
    """The version of a document that has this format, and a version that this release reads."""
    if not isinstance(document, dict) or document.get("format") != format:
        raise InputError(f"{name} does not have the format {format}")
    version = document.get("version")
    if type(version) is not int or version < 1:
        raise InputError(f"{name} has no valid version; this release reads version {newest}")
    if version > newest:
        raise NewerVersion(
            f"{name} has version {version}, from a newer release; this one reads up to {newest}. "
            "Upgrade memconform."
        )
    return version
