import numpy as np
import pytest

from clustering.core.edits import replay_edits

pytestmark = pytest.mark.quick

ITEM_INDICES = {("f", letter): index for index, letter in enumerate("abcdef")}


def create_keys(letters):
    return [["f", letter] for letter in letters]


def create_name_edit(letter, text, was=""):
    return {"do": "name", "of": create_keys(letter)[0], "name": text, "was": was}


def replay_groups(edits, labels):
    edited = replay_edits(edits, np.array(labels), {}, ITEM_INDICES)
    members = {
        label: "".join(np.array(list("abcdef"))[edited.labels == label]) for label in edited.labels
    }
    return {letters: edited.names.get(label) for label, letters in members.items()}


def test_a_merge_and_a_move_hold_under_any_labels():
    edits = [
        {"do": "group", "tracks": create_keys("abcd")},
        {"do": "move", "tracks": create_keys("e"), "to": ["f", "a"]},
    ]
    for labels in ([0, 0, 1, 1, 2, 2], [0] * 6, [0, 1, 2, 3, 4, 5], [-1, -1, 0, 0, 0, 1]):
        assert set(replay_groups(edits, labels)) == {"abcde", "f"}


def test_names_survive_a_slider_that_merges_their_routes():
    edits = [
        create_name_edit("a", "Old"),
        create_name_edit("a", "Bus", was="Old"),
        create_name_edit("c", "Taxi"),
    ]
    assert replay_groups(edits, [0, 0, 1, 1, 2, 2]) == {"ab": "Bus", "cd": "Taxi", "ef": None}
    assert replay_groups(edits, [0, 0, 0, 0, 1, 1]) == {"abcd": "Bus + Taxi", "ef": None}


def test_a_name_stays_with_its_route_when_its_track_moves_away():
    edits = [
        create_name_edit("a", "Bus"),
        {"do": "move", "tracks": create_keys("a"), "to": ["f", "f"]},
    ]
    assert replay_groups(edits, [0, 0, 0, 1, 1, 1]) == {"bc": "Bus", "adef": None}


def test_a_name_with_no_route_is_reported_and_absent_tracks_are_passed_over():
    edits = [create_name_edit("a", "Bus"), {"do": "dismiss", "tracks": create_keys("bz")}]
    edited = replay_edits(edits, np.full(6, -1), {}, ITEM_INDICES)
    assert (edited.hidden_names, np.flatnonzero(edited.dismissed).tolist()) == (["Bus"], [1])
