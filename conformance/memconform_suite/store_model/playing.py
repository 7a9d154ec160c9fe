"""Playing a history against a store and its model."""

from memconform_suite.store_model import history as histories
from memconform_suite.store_model.checked import CheckedStore

_READS = (histories.Recall, histories.Listing, histories.Paging, histories.Look)


def play(store: CheckedStore, history: histories.History, *, looks: bool = True, lists: bool = False) -> None:
    """Judges each read, and if it `looks`, asks at the end for all that was ever written.

    With `lists`, it reads by listing in place of each recall.
    """
    for operation in history.operations:
        _apply(store, operation, lists=lists)
        if looks and history.look_after_each and not isinstance(operation, _READS):
            store.check_all(briefly=True, by_listing=lists)
    has_swept = store.sweep()
    if looks and (has_swept or not history.look_after_each):
        store.check_all(briefly=True, by_listing=lists)


def _apply(store: CheckedStore, operation: histories.Operation, *, lists: bool) -> None:
    match operation:
        case histories.Publish(records):
            store.publish(records)
        case histories.Write(records):
            store.write(records)
        case histories.Flush(writes_ago) if store.batches:
            store.flush(store.batches[~(writes_ago % len(store.batches))])
        case histories.Discard(writes_ago) if store.batches:
            store.discard(store.batches[~(writes_ago % len(store.batches))])
        case histories.Delete(scope, record_ids):
            store.delete(scope, record_ids)
        case histories.Forget(scope, by_last_tag):
            store.forget(scope, by_last_tag=by_last_tag)
        case histories.Recall(scope) if lists:
            store.check_listing(scope)
        case histories.Recall(scope, cue, None, where) if store.takes_cue(cue):
            store.check_matches(scope, cue, where)
        case histories.Recall(scope, cue, limit, where) if store.takes_cue(cue):
            store.check_recall(scope, cue, limit, where=where)
        case histories.Listing(scope):
            store.check_listing(scope)
        case histories.Paging(searches, size):
            store.check_pages([search for search in searches if store.takes_cue(search.cue)], size)
        case histories.Look():
            store.check_all(briefly=True, by_listing=lists)
        case histories.Wait():
            store.wait()
        case histories.Sweep():
            store.sweep()
        case histories.Reopen():
            store.reopen()
