"""Searching text that has no spaces between its words."""

from collections.abc import Iterator

from memconform_suite.calling import Adapter
from memconform_suite.cases import Case
from memconform_suite.contract import CORE
from memconform_suite.expect import expect_that
from memconform_suite.generators.records import ANN, BOB, record
from memconform_suite.rule import Enumerated, rule
from memconform_suite.store_model.checked import CheckedStore

# Each cue is one or more common words, so that a store with a dictionary passes as well as one with n-grams.
_CUES_BY_SENTENCE = {
    "我明天去北京参加会议": ("北京", "会议", "明天", "参加会议"),
    "用户喜欢喝咖啡\uff0c不喜欢牛奶。": ("用户", "咖啡", "牛奶"),
    "他在图书馆学习": ("图书馆",),
    "她的電腦在辦公室": ("電腦", "辦公室"),
    "我们用Python开发软件": ("软件", "开发", "Python"),
}


class Part(Case, frozen=True):
    sentence: str
    cue: str


def _parts() -> Iterator[Part]:
    return (Part(sentence, cue) for sentence, cues in _CUES_BY_SENTENCE.items() for cue in cues)


@rule("store.chinese-word-found", level=CORE, cases=[Enumerated(_parts)], promises=["chinese"], since=2)
def chinese_word_is_found(adapter: Adapter, case: Part) -> None:
    """A word of a Chinese sentence finds that sentence, among a few others.

    Usual cause: a tokenizer that cuts only at spaces and marks, as FTS5's default does; or trigrams, which
    miss words of two characters.
    """
    store = CheckedStore(adapter)
    others = [sentence for sentence in _CUES_BY_SENTENCE if sentence != case.sentence]
    # It is in the middle, and the limit is low, so a store that returns every record is not saved by that.
    texts = [*others[:2], case.sentence, *others[2:]]
    store.publish([record(f"r{number}", ANN, text) for number, text in enumerate(texts, 1)])
    limit = 2 if adapter.traits.ranked else len(texts)
    found = [each["text"] for each in store.check_recall(ANN, case.cue, limit)]
    expect_that(
        case.sentence in found,
        about=f"the texts that {case.cue!r} recalls",
        expected=f"to include {case.sentence!r}",
        actual=found,
    )
    store.check_recall(BOB, case.cue)
