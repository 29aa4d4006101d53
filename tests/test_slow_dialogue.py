"""`track` and `reply` on the default models."""

import pytest

import cueboard
from tests.harness.dialogues import DialogueFigures, faults_in

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def dialogue(figures):
    return DialogueFigures(figures.shared, figures.work / "dialogue")


def test_states_add_up_and_triggers_are_verbatim_on_meld(dialogue):
    dialogues, states = dialogue.meld(turns=12)  # two whole dialogues
    assert len(states) == 12
    assert faults_in(dialogues, states) == []
    raised = states[0].model_copy(update={"change": states[0].change | {"joy": 3}})
    assert faults_in(dialogues, [raised])


def test_triggers_move_the_listener(dialogue, shared):
    assert sum(dialogue.triggers(shared / "dialogue/triggers.csv")) >= 16


def test_a_chat_remembers_its_first_message(dialogue):
    assert "Biscuit" in dialogue.chat()[-1].answer


def test_the_notices_answer_or_are_declined(dialogue, shared):
    # The debate only chooses a further passage, and the chat above has all its rounds.
    cases = shared / "dialogue"
    results = dialogue.notices(cases / "notices", cases / "questions.csv", debate_rounds=1)
    assert sum(right for answerable, right, _ in results if answerable) >= 16
    assert sum(right for answerable, right, _ in results if not answerable) >= 9


def test_a_character_is_angered_and_answers():
    persona = cueboard.Persona(name="Mara", description="A proud baker with a short temper.")
    with cueboard.Character(persona) as mara:
        state = mara.respond("Your bread is rubbish, you stupid cheat, and I am not paying.")
    assert state.change["anger"] > 0
    assert state.reply
