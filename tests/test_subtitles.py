import shutil

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import EXAMPLE

from cueboard.core.errors import ClipError
from cueboard.formats.inputs import gather_clips
from cueboard.formats.subtitles import Cue, read_cues
from cueboard.media.captions import captions_of
from cueboard.media.container import probe
from cueboard.media.segments import LONGEST_SEGMENT, join_phrases, laid_out, phrases
from cueboard.media.subtitled import fitting, subtitled, uncaptioned

SILENCE = np.zeros(0, np.float32)


def cues_of(folder, *texts, header=""):
    blocks = (f"{n}\n00:00:{n:02},000 --> 00:00:{n:02},900\n{t}\n" for n, t in enumerate(texts))
    (folder / "a.srt").write_text(header + "\n".join(blocks), encoding="utf-8")
    return [(cue.speaker, cue.text) for cue in read_cues(folder / "a.srt")]


@given(
    texts=st.lists(
        st.sampled_from(["Yes.", "42", "a < b & c", "Où ça ?", "At 10:30."]), min_size=1
    ),
    vtt=st.booleans(),
    numbered=st.booleans(),
    blank_lines=st.integers(1, 3),
    newline=st.sampled_from(["\n", "\r\n", "\r", " \n"]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
    backwards=st.booleans(),
)
def test_any_saved_form_gives_the_same_cues(
    tmp_path_factory, texts, vtt, numbered, blank_lines, newline, encoding, backwards
):
    timing = (
        "{0:02}:01.500 --> {0:02}:02.250 align:start" if vtt else "00:{0:02}:01,500 --> 0:{0}:02,25"
    )
    name = "NOTE unsaid\n\ncue-{0}\n" if vtt else "{0}\n"
    blocks = [
        f"{name * numbered}{timing}\n{one if one == '42' else f'<i>{one}</i>'}".format(n)
        for n, one in enumerate(texts)
    ]
    text = ("\n" * (1 + blank_lines)).join(["WEBVTT"] * vtt + blocks[:: 1 - 2 * backwards])
    (path := tmp_path_factory.mktemp("s") / "a").write_bytes(
        text.replace("\n", newline).encode(encoding)
    )
    assert read_cues(path) == [Cue(60 * n + 1.5, 60 * n + 2.25, one) for n, one in enumerate(texts)]


@pytest.mark.parametrize(
    "form",
    ["<v {}>{}</v>", "<v.loud {}>{}", "{}: {}", "[{}]: {}", ">> {}: {}", "{}：{}", "{}:\n{}"],
)
def test_each_way_to_name_a_speaker(tmp_path, form):
    turns = [("Ann Lee", "Listen: no."), ("B", "Why\nnot?"), ("Ann Lee", "Because.")]
    assert cues_of(tmp_path, *(form.format(*turn) for turn in turns)) == [
        (who, said.replace("\n", " ")) for who, said in turns
    ]


def test_sounds_in_brackets_are_no_speakers(tmp_path):
    texts = ["[LAUGHS] Yes.", "No.", "[Applause] Yes.", "No.", "No."] * 2
    assert set(cues_of(tmp_path, *texts)) == {(None, "Yes."), (None, "No.")}


def test_a_stray_name_holds_for_its_sentence_and_sounds_are_not_words(tmp_path):
    texts = "ANN (softly): Hi,", "(laughs) so [door] there.", "[music]", "- Go.\n- No.", "OK: go."
    assert cues_of(tmp_path, *texts) == [
        ("ANN", "Hi,"),
        ("ANN", "so there."),
        (None, "Go."),
        (None, "No."),
        (None, "OK: go."),
    ]


@pytest.mark.parametrize("name", ["Cy (she/her)", "bo@b.org", "Dan | Acme", "14155550123", "राहुल"])
def test_any_name_counts_where_most_cues_have_one(tmp_path, name):
    found = cues_of(tmp_path, *["Ann: Hello.", f"{name}: No.", "Never."] * 2)
    speaker = name.removesuffix(" (she/her)")
    assert found == [("Ann", "Hello."), (speaker, "No."), (speaker, "Never.")] * 2


@pytest.mark.parametrize(
    ("texts", "said"),
    [
        ([" \nwe<00:00:00.400><c> won</c>", "we won\n ", "we won\nat last"], ["we won", "at last"]),
        (["<u>We</u> won.", "We <u>won.</u>", "We won.", "<u>Yes.</u>"], ["We won.", "Yes."]),
        (["No.", "No.", "No."], ["No."] * 3),
        (["<v A>No.", "<v B>No.", "<v A>No."], ["No."] * 3),
    ],
)
def test_what_is_shown_again_is_read_once_and_what_is_said_again_is_kept(tmp_path, texts, said):
    blocks = (f"00:{n:02}.000 --> 00:{n + 1:02}.000\n{text}\n\n" for n, text in enumerate(texts))
    (tmp_path / "a.vtt").write_text("WEBVTT\n\n" + "".join(blocks))
    assert [cue.text for cue in read_cues(tmp_path / "a.vtt")] == said


def test_captions_without_stops_are_joined_within_a_stretch_of_speech_only():
    words = [(1, "We"), (1.3, "Won"), (3, "then"), (3.9, "we"), (4.2, "lost")]
    cues = [Cue(start, start + 2, word) for start, word in words]
    found = subtitled(cues, [(1.05, 2.4), (3.05, 5)], SILENCE)
    assert [one.text for one in found] == ["We Won", "then we lost"]


def test_subtitles_that_are_out_of_step_are_refused():
    cues, speech = [Cue(t + 3, t + 4, "Hi.") for t in (0, 8, 16)], [(t, t + 1) for t in (0, 8, 16)]
    with pytest.raises(ClipError, match="out of step"):
        fitting(cues, 60, speech, "a.srt")
    assert fitting(cues, 60, [], "a.srt") == cues


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("just words", "neither SRT nor WebVTT"),
        ("1\n00:00:05,000 --> soon\nHi", "line 2: write times as"),
        ("1\n00:10:05,000 --> 00:10:06,000\nHi", "goes on until 606 s"),
        ("x" * 21_000_000, "limit of 20 MB"),
    ],
    ids=range(4),
)
def test_unusable_subtitles_give_their_cause(tmp_path, text, cause):
    (tmp_path / "a.srt").write_text(text)
    with pytest.raises(ClipError, match=rf"a\.srt.*{cause}"):
        fitting(read_cues(tmp_path / "a.srt"), 60, [], "a.srt")


def test_which_file_is_a_recordings_subtitles(tmp_path):
    names = "a.mp4 a.srt a.vtt a.en.srt B.mp3 b.SRT c.wav c.en.srt c.de.vtt d.mp4 d.mp4.srt"
    names += " f_1920x1080.mp4 f.transcript.vtt g.mp3 g.mp3.en.sdh.srt"
    for name in f"{names} e.mp4 e.two.mp4 e.two.srt e.2.srt".split():
        (tmp_path / name).touch()
    assert {c.name: [p.name for p in c.subtitles] for c in gather_clips([tmp_path], None)} == {
        "a": ["a.vtt"],
        "B": ["b.SRT"],
        "c": ["c.de.vtt", "c.en.srt"],
        "d": ["d.mp4.srt"],
        "e": [],
        "e.two": ["e.two.srt"],
        "f_1920x1080": ["f.transcript.vtt"],
        "g": ["g.mp3.en.sdh.srt"],
    }


@given(
    st.lists(
        st.tuples(st.integers(0, 900), st.integers(0, 500), st.sampled_from("aB")), max_size=8
    ),
    st.lists(st.tuples(st.floats(0.2, 20), st.floats(0.2, 28)), max_size=8),
    st.booleans(),
)
def test_segments_keep_every_word_however_cues_and_speech_lie(timed, gaps_and_lengths, video):
    edges = np.cumsum([0, *np.ravel(gaps_and_lengths)]).round(3).tolist()
    speech, duration = list(zip(edges[1::2], edges[2::2], strict=True)), edges[-1] + 91
    cues = [Cue(a / 10, (a + b) / 10, f"{word} word word word") for a, b, word in sorted(timed)]
    given_parts = subtitled(fitting(cues, duration, [], "a.srt"), speech, SILENCE)
    parts = sorted(
        [*given_parts, *phrases(uncaptioned(speech, given_parts))], key=lambda s: s.start
    )
    segments = laid_out(join_phrases(parts), duration, video=video)
    words = [sorted(" ".join(one.text or "" for one in side).split()) for side in (segments, cues)]
    assert words[0] == words[1]
    assert len({segment.start for segment in segments}) == len(segments)
    assert all(0 < one.end - one.start <= LONGEST_SEGMENT + 1e-3 for one in segments)
    assert all(one.start <= a < b <= one.end for one in segments for a, b in one.speech)


def test_a_cue_without_a_voice_tag_has_no_speaker(tmp_path):
    assert cues_of(tmp_path, "<v Ann>So we</v>", "what?", "<v Bo>No.</v>", "<v >Yes.</v>") == [
        ("Ann", "So we"),
        (None, "what?"),
        ("Bo", "No."),
        (None, "Yes."),
    ]


@pytest.mark.parametrize("name", ["Speaker 1", "speaker 12", "SPEAKER_00", "Speaker B", "spk_0"])
@pytest.mark.parametrize("form", ["{}: Go.", "{}:Go.", "[{}] Go.", "{} (00:01): Go.", "{}:\nGo."])
@pytest.mark.parametrize("more", [0, 1, 6])
def test_a_numbered_speaker_is_no_words_however_few_cues_name_one(tmp_path, name, form, more):
    assert cues_of(tmp_path, form.format(name), *["Go."] * more) == [(name, "Go.")] * (1 + more)


@pytest.mark.parametrize(
    ("text", "turns"),
    [
        ("Speaker 1: Go. Speaker 2: No.", [("Speaker 1", "Go."), ("Speaker 2", "No.")]),
        ("<v Ann>Speaker 1: Go.", [("Ann", "Go.")]),
        ("Step 1: mix it.", [(None, "Step 1: mix it.")]),
        ("I asked speaker 2: why?", [(None, "I asked speaker 2: why?")]),
    ],
)
def test_what_is_a_numbered_speaker(tmp_path, text, turns):
    assert cues_of(tmp_path, text) == turns


@pytest.mark.parametrize(
    ("files", "used"),
    [
        ({"cc": ["Go.", "No."], "transcript": ["Ann: Go.", "Bo: No."]}, "transcript"),
        ({"cc": ["Ann: Go.", "Bo: No."], "transcript": ["Go.", "No."]}, "cc"),
        ({"cc": ["<v A>Go."], "transcript": ["Ann: Go."]}, "transcript"),
        ({"cc": ["Go."], "transcript": ["Ann: Go."]}, "transcript"),
        ({"en": ["Go."], "de": ["Geh."]}, None),
    ],
)
def test_of_several_files_the_one_with_speakers_is_used(tmp_path, files, used):
    shutil.copy(EXAMPLE, tmp_path / "X.mp4")
    for tag, texts in files.items():
        cues = (f"00:0{n}.000 --> 00:0{n}.900\n{text}\n\n" for n, text in enumerate(texts))
        (tmp_path / f"X.{tag}.vtt").write_text("WEBVTT\n\n" + "".join(cues))
    (clip,) = gather_clips([tmp_path], None)
    if used is None:
        with pytest.raises(ClipError, match="several subtitle files"):
            captions_of(clip, probe(clip.path))
    else:
        (first, *_), name = captions_of(clip, probe(clip.path))
        assert (name, first.speaker, first.text) == (f"X.{used}.vtt", "Ann", "Go.")


@given(st.text("0123:.,-> \n<v/[]Speakr!", max_size=60))
def test_any_cue_is_read_or_refused_with_its_line(tmp_path_factory, text):
    (path := tmp_path_factory.mktemp("s") / "a").write_text(f"0:01.0 --> 0:02.0\n{text}")
    try:
        assert all(0 <= cue.start <= cue.end and cue.text for cue in read_cues(path))
    except ClipError as error:
        assert "write times as" in str(error)
