"""A fault in cueboard, or a lack of memory, is never laid on the user's file or model."""

import os
import resource
import sys

import mishaps
import openpyxl
import pytest
import transformers
from support import EXAMPLE, cli

from cueboard.cli.app import main
from cueboard.core.errors import ClipError, FaultError, SetupError, is_worth_retrying
from cueboard.core.hardware import find_hardware
from cueboard.core.hub import ModelFiles, fetch
from cueboard.formats.workbook import read_sheets
from cueboard.index.features import VoiceEncoder
from cueboard.media import isolation
from cueboard.media.isolation import apart


@pytest.mark.parametrize(
    ("work", "said"),
    [
        (mishaps.wrong_argument, "a fault in cueboard.*TypeError"),
        (mishaps.own_mistake, "a fault in cueboard.*ValueError"),
        (mishaps.killed, "memory runs out"),
        (mishaps.without_memory, "^out of memory"),
    ],
)
def test_what_goes_wrong_in_the_decoder_is_not_called_damage(work, said):
    with pytest.raises(FaultError, match=said) as caught:
        apart(work)
    isolation.close_decoders()
    assert "damaged" not in str(caught.value)
    assert is_worth_retrying(caught.value)


@pytest.mark.parametrize("work", [mishaps.refused_by_pyav, mishaps.asking_for_petabytes])
def test_what_a_file_makes_a_parser_raise_is_still_damage(work):
    with pytest.raises(ClipError, match="the file is damaged") as caught:
        apart(work)
    assert not is_worth_retrying(caught.value)


@pytest.mark.parametrize("how", ["import no_such_library", "os._exit(1)"])
def test_a_decoder_that_cannot_import_its_work_stops_the_job(tmp_path, monkeypatch, how):
    source = f"import os\nif os.getpid() != {os.getpid()}:\n    {how}\ndef work(): pass\n"
    (tmp_path / "unimportable.py").write_text(source)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.delitem(sys.modules, "unimportable", raising=False)
    isolation.close_decoders()
    with pytest.raises(SetupError, match="cueboard's installation"):
        apart(__import__("unimportable").work)


def test_a_fault_in_reading_a_workbook_is_not_the_workbooks(tmp_path, monkeypatch):
    openpyxl.Workbook().save(tmp_path / "a.xlsx")
    monkeypatch.delattr("openpyxl.worksheet._read_only.ReadOnlyWorksheet.reset_dimensions")
    with pytest.raises(AttributeError):
        read_sheets(tmp_path / "a.xlsx")


@pytest.mark.parametrize(
    ("error", "said"),
    [
        (TypeError("got an unexpected keyword argument 'dtype'"), "^a fault in cueboard"),
        (MemoryError(), "^out of memory"),
        (OSError("unable to mmap 290403936 bytes: Cannot allocate memory (12)"), "^out of memory"),
        (RuntimeError("can't start new thread"), "^out of memory"),
        (RuntimeError("CUDA out of memory. Tried to allocate 2.00 MiB."), "^out of GPU memory"),
        (RuntimeError("CUDA error: out of memory"), "^out of GPU memory"),
        (OSError("it has no config.json"), "name another model"),
    ],
)
def test_a_model_is_blamed_only_for_its_own_faults(tmp_path, monkeypatch, error, said):
    def load(*_, **__):
        raise error

    monkeypatch.setattr(transformers.WhisperFeatureExtractor, "from_pretrained", load)
    with pytest.raises(SetupError, match=said):
        VoiceEncoder(ModelFiles("some/model", "", tmp_path), find_hardware(), 9)


@pytest.mark.integration
def test_a_model_of_another_kind_is_named():
    with pytest.raises(SetupError, match="dinov2-small as a Whisper model"):
        VoiceEncoder(fetch("facebook/dinov2-small"), find_hardware(), 9)


def test_an_unforeseen_exception_is_called_a_fault_and_has_its_own_status(monkeypatch, capsys):
    monkeypatch.setattr("cueboard.cli.commands.dispatch", lambda: 1 / 0)
    with pytest.raises(SystemExit, match="3"):
        main()
    assert "a fault in cueboard" in capsys.readouterr().err.splitlines()[-1]


@pytest.mark.integration
@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the limit")
@pytest.mark.parametrize("megabytes", [60, 100, 400, 900])
def test_too_little_memory_to_start_gives_one_line(tmp_path, megabytes):
    def limit():
        resource.setrlimit(resource.RLIMIT_AS, (megabytes << 20,) * 2)

    done = cli("run", EXAMPLE, "--out", tmp_path, preexec_fn=limit, timeout=60)
    (line,) = done.stderr.splitlines()
    assert (done.returncode, "out of memory" in line) == (2, True)
