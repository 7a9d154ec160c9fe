"""The modules that are mutated, and the families of rules that are tried on each."""

from scripts.strength.replay import REPOSITORY

PACKAGE = REPOSITORY / "src" / "memconform"

# Each name is a module or a whole package, so code may move within it.
_FAMILIES = {
    "scope": ("admission", "bridge", "store"),
    "record": ("admission", "bridge", "store"),
    "compat": ("admission", "bridge"),
    "admission": ("admission", "bridge"),
    "bridge": ("bridge",),
    "source_audit": ("audit",),
    "store": ("store",),
    "reference/conversation": ("conversation",),
    "capability": ("capability",),
}


def families_by_module() -> dict[str, tuple[str, ...]]:
    """By path within the package. Raises for a name that is gone, which would otherwise go unmeasured."""
    found = {}
    for name, families in _FAMILIES.items():
        files = [*PACKAGE.glob(f"{name}.py"), *sorted(PACKAGE.glob(f"{name}/**/*.py"))]
        if not files:
            raise LookupError(f"memconform has no module or package {name}")
        found |= {file.relative_to(PACKAGE).as_posix(): families for file in files}
    return found
