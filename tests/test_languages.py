"""Words that are not English, and have no spaces between them."""

import pytest
from support import EXAMPLE, assert_cited, write_manifest

import cueboard
from cueboard.core.quotations import is_from
from cueboard.core.sentences import split_sentences
from cueboard.media.segments import share_text

TEXTS = {
    "mandarin": "你怎么能这样对我！我再也不想见到你了。",
    "glad": "太好了，我们终于赢了！",
    "japanese": "本当に悲しいです。もう会えないなんて。",
    "thai": "ฉันดีใจมากที่ได้เจอคุณ",
    "german": "Das ist ja widerlich, nimm das weg!",
}


@pytest.mark.parametrize(
    "parts",
    [["你好。", "走吧！"], ["你好!", "“走吧?”", "好"], ["क्या हुआ।", "कुछ नहीं।"], ["لماذا؟", "لا"]],
)
def test_sentences_end_without_a_space_after_them(parts):
    assert split_sentences("".join(parts)) == parts


def test_a_quotation_may_be_any_run_of_characters():
    assert is_from("“再也不想”", TEXTS["mandarin"])
    assert is_from("ดีใจมาก", TEXTS["thai"])
    assert not is_from("再也想", TEXTS["mandarin"])


def test_a_transcript_is_shared_out_by_its_characters():
    heard = ["你怎麼能這樣對我", "我再也不想見到你了"]
    assert share_text(TEXTS["mandarin"], heard) == ["你怎么能这样对我！", "我再也不想见到你了。"]


@pytest.mark.integration
@pytest.mark.parametrize("method", ["quick", pytest.param("full", marks=pytest.mark.slow)])
def test_labels_stay_english_and_true_claims_pass(tmp_path, method):
    translated = {"english": "How could you treat me like this! I never want to see you again."}
    rows = [{"name": name, "path": EXAMPLE, "text": text} for name, text in TEXTS.items()]
    rows += [{"name": f"{name} alone", "text": text} for name, text in TEXTS.items()]
    rows.append({"name": "translated", "path": EXAMPLE, "chinese": TEXTS["mandarin"]} | translated)
    manifest = write_manifest(tmp_path / "m.csv", rows)
    run = cueboard.run(manifest, tmp_path / "run", method=method, without=["picture"])
    for result in run:
        assert_cited(result)
        assert "".join(result.labels).isascii()
        assert not result.speech or result.speech == run["translated"].speech
    assert run["mandarin"].quotes[:2] == ["你怎么能这样对我！", "我再也不想见到你了。"]
    cueboard.verify(run)
    charged = {one.component for audit in run.audits() for one in audit.findings}
    assert not charged & {"acoustic", "lexical"}
    claims = [one for audit in run.audits() for one in audit.claims if not one.claim.isascii()]
    # The small model also writes false things about these words, which must still fail.
    assert sum(one.score >= 0.5 for one in claims) >= len(claims) * (
        1 if method == "quick" else 0.5
    )
    assert claims
