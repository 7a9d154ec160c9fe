"""Any LangGraph store, listed through its public calls. They give no count, no vector and no expiry."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any

from memconform.stores.langgraph.format import LAYOUT
from memconform.stores.places import object_identity
from memconform.stores.source import Companion
from memconform.stores.store import ListedRow, StoreSource

Call = Callable[..., list[Any]]  # takes a limit and an offset
_UNLISTED = "langgraph:unlisted"


class ListedItems(StoreSource):
    """A store may cut any answer short. So it is listed whole and by namespace, and the two must agree."""

    layout = LAYOUT
    is_paged = True

    def __init__(
        self, store: Any, name: str, search: Call, namespaces: Call, fields: Callable[[Any], dict[str, Any]]
    ) -> None:
        super().__init__(name, "store")
        self._search, self._namespaces, self._fields = search, namespaces, fields
        self.identities = object_identity(store)
        if getattr(store, "supports_ttl", False):
            self.note(Companion("langgraph:expiry", "the expiry of each item"))

    def count(self) -> None:
        return None

    def listing(self, page_rows: int) -> Iterator[ListedRow]:
        whole: dict[Any, Any] = {}
        with suppress(ValueError, TypeError, NotImplementedError):  # it may refuse a search of everything
            whole = self._items((), page_rows)
        namespaces = {namespace for namespace, _ in whole}
        named: dict[Any, Any] | None = None
        with suppress(NotImplementedError):
            named = _everything(self._namespaces, tuple, page_rows)
        seen = set[Any]()
        for namespace in sorted(namespaces.union(named or ())):
            items = self._items(namespace, page_rows)
            own = {place: item for place, item in items.items() if place[0] == namespace}
            seen.update(own)
            yield from ((self._fields(item), None) for item in own.values())
        yield from ((self._fields(item), None) for place, item in whole.items() if place not in seen)
        self.companions = [each for each in self.companions if each.name != _UNLISTED]
        if seen != whole.keys():
            self._doubt("a search of everything and a search of each namespace gave other items")
        elif named is None:
            self._doubt("it does not list its namespaces")
        elif len(namespaces) == 1:
            self._doubt("it has one namespace, and no count shows that its search was not cut short")

    def _items(self, namespace: tuple[str, ...], page_rows: int) -> dict[Any, Any]:
        def page(**window: int) -> list[Any]:
            return self._search(namespace, **window)

        return _everything(page, lambda item: (tuple(item.namespace), item.key), page_rows)

    def _doubt(self, reason: str) -> None:
        self.note(Companion(_UNLISTED, f"whatever items its calls did not list ({reason})", role="unknown"))


def _everything(call: Call, key: Callable[[Any], Any], limit: int) -> dict[Any, Any]:
    """In one answer if it can, since some stores have no offset, and some no steady order."""
    while len(page := call(limit=limit, offset=0)) >= limit:
        limit = 8 * len(page)
    found, offset = {key(each): each for each in page}, 0
    with suppress(NotImplementedError):
        while page:  # the store may have cut that answer short
            offset += len(page)
            page = call(limit=limit, offset=offset)
            if not (new := {key(each): each for each in page if key(each) not in found}):
                break
            found |= new
    return found
