"""Sentences, quotations and emotion words."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cueboard.core.sentences import has_sentences, split_sentences, whole_sentences
from cueboard.media.segments import share_text
from cueboard.scoring.lexicon import FAMILIES, emotions_asserted, family_of

PROSE = st.text('Ab c.!?"好。\n', max_size=60)


def squeezed(text):
    return "".join(text.split())


@given(PROSE, st.integers(1, 5))
def test_splitting_is_verbatim_and_loses_nothing(text, at_most):
    parts = split_sentences(text, at_most)
    assert len(parts) <= at_most
    assert all(part in text for part in parts)
    assert squeezed("".join(parts)) == squeezed(text)


def test_where_sentences_end():
    assert split_sentences('Mr. Lee paid 2.5. "Go!" she said... well. 好。走！') == [
        "Mr. Lee paid 2.5.",
        '"Go!" she said... well.',
        "好。",
        "走！",
    ]
    assert whole_sentences('They say "No. Stop." It is lou', 2) == 'They say "No. Stop."'
    assert whole_sentences("no end", 1) == ""


def test_writing_goes_on_after_a_quotation_that_may_not_end_the_sentence():
    assert not has_sentences('The words "I can and I will!"', 1)
    assert has_sentences('They say "I will!" The', 1)
    assert has_sentences("They are glad.", 1)


@given(PROSE, st.lists(PROSE, min_size=1, max_size=4))
def test_sharing_a_transcript_loses_nothing(text, heard):
    shares = share_text(text, heard)
    assert len(shares) == len(heard)
    assert squeezed("".join(shares)) == squeezed(text)


def test_a_transcript_is_cut_where_the_words_were_heard():
    given_text = 'Good morning, everyone. "Stop that now!" Why would you do such a thing?'
    assert share_text(
        given_text, ["good morning every one", "Stop that now", "why do such things"]
    ) == [
        "Good morning, everyone.",
        '"Stop that now!"',
        "Why would you do such a thing?",
    ]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("She is Angry and a little sad.", ["angry", "sad"]),
        ("He isn't angry or sad, but calm.", ["calm"]),
        ("There is no fear. There is joy.", ["joy"]),
    ],
)
def test_denied_emotions_are_not_asserted(text, words):
    assert emotions_asserted(text) == words


def test_each_word_has_one_family():
    for head, family in FAMILIES.items():
        assert {family_of(w) for w in f"{family.adjectives} {family.other_forms}".split()} == {head}
    assert family_of(" Awe  Struck") == "awe struck"
