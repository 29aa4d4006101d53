"""A prompt set holds what differs from the built-in prompts, and follows them in all else."""

import json
import pickle
import shutil
from pathlib import Path

import pytest

import cueboard
from cueboard.backbone import prompt_set
from cueboard.backbone.prompt_set import WEIGHTS, PromptSet, write_prompts
from cueboard.backbone.weights import Weights

STORED = next(p / "stored" for p in Path(__file__).parents if (p / "stored").is_dir())
SMALL = "HuggingFaceTB/SmolVLM2-500M-Video-Instruct"
BETTER, RETIRED = "full/visual.txt", "full/question.txt"


@pytest.fixture
def repair(tmp_path):
    """The release's, which kept a rule and weights."""
    shutil.unpack_archive(STORED / "repair1-log1/repair.zip", tmp_path / "repair")
    return tmp_path / "repair"


@pytest.fixture
def released(repair):
    """A copy of every built-in file of the release."""
    return repair / "work/prompts/start"


@pytest.fixture
def upgrade(tmp_path, monkeypatch):
    """To a cueboard with one prompt better, one retired, and other weights."""

    def do():
        later = shutil.copytree(prompt_set.BUILT_IN, tmp_path / "later")
        (later / BETTER).write_text("Look closer.")
        (later / RETIRED).unlink()
        weights = json.loads((later / WEIGHTS).read_bytes())
        weights["prior"]["visual"] = weights["models"][SMALL]["alone"]["acoustic"] = 0.33
        (later / WEIGHTS).write_text(json.dumps(weights))
        monkeypatch.setattr(prompt_set, "BUILT_IN", later)

    return do


def held(folder):
    return sorted(p.relative_to(folder).as_posix() for p in folder.rglob("[!.]*") if p.is_file())


def test_the_releases_copies_neither_mask_nor_are_refused(released, upgrade, caplog):
    assert {BETTER, RETIRED, WEIGHTS} < set(held(released))
    upgrade()
    assert PromptSet(released).texts == PromptSet().texts
    assert PromptSet(released).hash == PromptSet().hash
    assert not caplog.text


def test_an_edit_is_honoured_or_named_and_a_wrong_name_is_refused(released, upgrade, caplog):
    upgrade()
    for name in (BETTER, RETIRED, "full/question.rules.txt"):
        (released / name).write_text("Mine.")
    assert PromptSet(released).render("full/visual").text == "Mine."
    assert caplog.text.count("no longer used") == 2
    (released / "full/lexical.txt").rename(released / "full/lexicon.txt")
    with pytest.raises(cueboard.SetupError, match=r"lexicon\.txt replaces no prompt"):
        PromptSet(released)


def test_only_what_differs_is_written_and_that_may_be_nothing(tmp_path):
    write_prompts(PromptSet().texts | {BETTER: "Mine."}, out := tmp_path / "out")
    assert held(out) == [BETTER]
    write_prompts(PromptSet().texts, out)
    assert (held(out), PromptSet(out).hash) == ([], PromptSet().hash)
    with pytest.raises(cueboard.SetupError, match="holds no prompt files"):
        PromptSet(tmp_path / "mistyped")


def test_new_weights_freeze_no_others(tmp_path, upgrade):
    fitted = PromptSet().weights.model_dump()
    fitted["models"][SMALL]["alone"]["lexical"] = 2.0
    write_prompts(PromptSet().with_weights(Weights(**fitted)), out := tmp_path / "out")
    stored = {"format": 2, "models": {SMALL: {"alone": {"lexical": 2.0}}}}
    assert (held(out), json.loads((out / WEIGHTS).read_bytes())) == ([WEIGHTS], stored)
    before = PromptSet(out)
    sent = pickle.loads(pickle.dumps(before))  # as to a Ray worker
    assert (sent.weights, sent.hash) == (Weights(**fitted), before.hash)
    upgrade()
    assert PromptSet(out).weights.models[SMALL].alone.items() >= {
        ("lexical", 2.0),
        ("acoustic", 0.33),
    }


def test_the_releases_weights_keep_only_what_was_changed_or_removed(released, upgrade):
    whole = json.loads((released / WEIGHTS).read_bytes())
    whole["prior"]["lexical"], whole["models"] = 2.0, {"mine": {"alone": {"visual": 1.5}}}
    (released / WEIGHTS).write_text(json.dumps(whole))
    upgrade()
    weights = PromptSet(released).weights
    assert (weights.prior["lexical"], weights.prior["visual"]) == (2.0, 0.33)
    assert SMALL not in weights.models
    assert weights.models["mine"].alone == {"visual": 1.5}


@pytest.mark.parametrize(
    ("text", "fault"),
    [
        ('{"format": 3}', "upgrade cueboard"),
        ('{"prior": {}}', "needs a `format`"),
        ('{"format": 2, "prior": {"visual": -1}}', "weights.json: "),
        ('{"format": 2, "priors": {"visual": 1}}', "weights.json: "),
        ("{", "weights.json: "),
    ],
)
def test_faulty_weights_are_refused(tmp_path, text, fault):
    (tmp_path / WEIGHTS).write_text(text)
    with pytest.raises(cueboard.SetupError, match=fault):
        PromptSet(tmp_path)


def test_the_releases_repair_is_undone_under_later_prompts(repair, upgrade):
    upgrade()
    assert [one.kind for one in cueboard.undo(repair, 1).kept] == ["weights"]
    assert PromptSet(repair / "prompts").hash != PromptSet().hash
    assert cueboard.undo(repair, 2).kept == []
    assert PromptSet(repair / "prompts").hash == PromptSet().hash
