import pytest

from clustering import InputError, Settings, read
from tests.fuzz import feed_readers


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("seed", range(0, 300, 100))
def test_a_damaged_file_is_read_or_refused_in_words(tmp_path, seed):
    assert {feed_readers(index, tmp_path) for index in range(seed, seed + 100)} == {
        "read",
        "refused",
    }


@pytest.mark.parametrize(
    "seed", [50492, 63742, 72841], ids=["a huge count", "zones in dates", "no whole polyline"]
)
def test_rare_damage_is_refused_in_words(tmp_path, seed):
    assert feed_readers(seed, tmp_path) == "refused"


def test_digits_of_other_scripts_in_a_time(tmp_path):
    rows = "id,time,x,y\n1,10:00:00,0,0\n1,{},1,1\n"
    (path := tmp_path / "a.csv").write_text(rows.format("1０:00:02"), "utf-8")
    assert read(path, Settings(encoding="utf-8")).times.tolist() == [36_000, 36_002]
    path.write_text(rows.format("10:00:0٣"), "utf-8")
    with pytest.raises(InputError, match=r"line 3: .* is not a time"):
        read(path, Settings(encoding="utf-8"))
