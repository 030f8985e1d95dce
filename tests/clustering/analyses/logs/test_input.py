import numpy as np
import pandas as pd
import pytest

from clustering import InputError, Settings, analyse, read
from clustering.api import create_run, get_items
from clustering.simulation.drives import simulate_manoeuvres

ROWS = simulate_manoeuvres(15).drop(columns="label")


def read_items(path, **settings):
    return get_items(create_run([path], Settings("logs", **settings)))


def save_rows(rows, path, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    rows.to_csv(path, index=False, **options)
    return path


def test_a_long_table_files_and_folders_give_the_same_logs(tmp_path):
    long = read_items(save_rows(ROWS, tmp_path / "long.csv"))
    for number, (_, log) in enumerate(ROWS.groupby("id", sort=False)):
        log = log.drop(columns="id").sample(frac=1, random_state=0)
        spelt = log.rename(columns=str.upper).iloc[:, ::-1] if number % 2 else log
        save_rows(spelt, tmp_path / f"files/{number:02}.csv", sep=";", decimal=",")
        save_rows(log.iloc[:, :5], tmp_path / f"folders/{number:02}/a.csv")
        save_rows(log.iloc[:, [0, *range(5, 11)]], tmp_path / f"folders/{number:02}/b.csv")
    for name in ("files", "folders"):
        actual = read_items(tmp_path / name)
        assert actual.ids == [f"{number:02}" for number in range(15)]
        assert actual.channels == long.channels
        np.testing.assert_allclose(actual.values, long.values)
    result = analyse(tmp_path / "folders", Settings("logs"))
    points = pd.read_csv(result.write(tmp_path / "out")[1])
    assert (
        points.groupby("source")["cluster"].first().tolist() == np.repeat(result.labels, 2).tolist()
    )


def test_a_folders_sensors_are_joined_at_their_own_rates(tmp_path):
    for drive in "ab":
        for name, step in (("gyro", 0.1), ("accel", 0.25)):
            time = np.arange(0, 10.01, step)
            save_rows(
                pd.DataFrame({"time": 1.7e9 + time, "z": np.sin(time)}),
                tmp_path / drive / f"{name}.csv",
            )
    logs = read_items(tmp_path, channels=["gyro z", "accel z"])
    assert logs.ids == ["a", "b"]
    np.testing.assert_allclose(logs.values.T, [np.sin(logs.times - 1.7e9)] * 2, atol=0.03)


def test_drives_in_a_folder_for_each_driver_are_not_joined(tmp_path):
    for number, (_, log) in enumerate(ROWS.groupby("id")):
        save_rows(log.drop(columns="id"), tmp_path / f"driver{number // 5}/trip{number % 5}.csv")
    result = analyse(tmp_path, Settings("logs"))
    assert len(result.labels) == 15 and len(set(result.attributes["folder"])) == 3


@pytest.mark.parametrize("header", [True, False])
def test_a_row_for_each_series(tmp_path, header):
    random = np.random.default_rng(0)
    waves = np.sin(np.arange(20) / 4) * np.tile([1, -1], 6)[:, None] + random.normal(
        0, 0.05, (12, 20)
    )
    waves[3, 15:] = np.nan
    rows = pd.DataFrame(waves).add_prefix("t")
    rows.insert(0, "label", [1, 2] * 6)
    result = analyse(save_rows(rows, tmp_path / "wide.csv", header=header), Settings("logs"))
    assert result.tracks.lengths.tolist() == [20] * 3 + [15] + [20] * 8
    assert result.agreement.ari == 1
    points = pd.read_csv(result.write(tmp_path / "out")[1])
    assert points["cluster"].tolist() == result.labels.tolist()


def test_each_column_that_is_left_out_has_its_reason(tmp_path):
    random = np.random.default_rng(0)
    rows = ROWS.assign(
        frame_no=np.arange(len(ROWS)),
        latitude=random.normal(size=len(ROWS)),
        driver_id=7,
        note="dry",
        firmware=3.1,
        heart=random.normal(size=len(ROWS)),
        clutch=np.where(ROWS["id"] == "event 1", random.random(len(ROWS)), np.nan),
    )
    result = analyse(save_rows(rows, tmp_path / "a.csv"), Settings("logs"))
    assert result.get_summary_fields()["left_out"] == {
        "id": "the id",
        "time_s": "the time",
        "note": "text",
        "wheel_speed_fl_kmh": "nearly the same as speed_kmh",
        "odometer_km": "a counter",
        "outside_temp_c": "drifts slowly",
        "frame_no": "a counter",
        "latitude": "a position",
        "driver_id": "an id",
        "firmware": "constant",
        "heart": "not a known driving signal",
        "clutch": "missing in 14 of 15 logs",
    }
    with pytest.raises(InputError, match="no channel 'sped'"):
        analyse(tmp_path / "a.csv", Settings("logs", channels=["sped"]))


def test_short_gaps_are_bridged_and_long_ones_never(tmp_path):
    time = np.r_[0:20, 22:40, 100:140].astype(float)
    rows = pd.DataFrame(
        {"time": time, "a": time * 2, "b": np.where((time > 9) & (time < 30), np.nan, time)}
    )
    logs = read_items(save_rows(rows, tmp_path / "a.csv"), channels=["a", "b"], window=0)
    assert logs.times.tolist() == [*range(40), *range(100, 140)]
    assert logs.values[:, 0].tolist() == (2 * logs.times).tolist()
    assert logs.times[np.isnan(logs.values[:, 1])].tolist() == list(range(10, 30))


def test_a_stuck_channel_is_missing_but_an_unused_brake_is_not(tmp_path):
    rows = ROWS.copy()
    rows.loc[rows["id"] == "event 3", "engine_rpm"] = 4000
    result = analyse(save_rows(rows, tmp_path / "a.csv"), Settings("logs"))
    assert [*map(str, result.get_remarks())] == ["", "", "lacks engine_rpm", *[""] * 12]
    assert result.labels[2] == result.labels[12]


def test_stray_text_in_a_channel_is_a_blank(tmp_path):
    (path := tmp_path / "a.csv").write_text(
        "t,a\n" + "".join(f"{t},{'ERR' if t == 3 else t}\n" for t in range(9))
    )
    logs = read(path, Settings("logs"))
    assert logs.times.tolist() == [0, 1, 2, *range(4, 9)]
    assert logs.repairs == {"cells that are no numbers taken as blank": 1}


def test_windows_cover_the_users_rows(tmp_path):
    time = np.r_[0:104, 200:230] + 50.0
    rows = pd.DataFrame(
        {"time": time, "speed": np.sin(time) + 9 * (time >= 90), "rpm": np.cos(time * 3)}
    )
    result = analyse(save_rows(rows, tmp_path / "drive.csv"), Settings("logs", window=20))
    labels, points = (pd.read_csv(path) for path in result.write(tmp_path / "out")[:2])
    assert labels["id"].tolist() == [f"drive#{n}" for n in range(1, 9)]
    assert labels["start_s"].tolist() == [0, 20, 40, 60, 80, 100, 200, 220]
    assert labels["reason"][5] == "set aside: under half a window"
    lengths = (labels["end_s"] - labels["start_s"]).astype(int)
    assert points["cluster"].tolist() == np.repeat(labels["cluster"], lengths).tolist()


def test_logs_under_an_unknown_id_are_not_merged(tmp_path):
    assert (
        len(read_items(save_rows(ROWS.rename(columns={"id": "drive"}), tmp_path / "a.csv")).ids)
        == 15
    )
    with pytest.raises(InputError, match="'time_s' starts again"):
        read_items(save_rows(ROWS.rename(columns={"id": "outing"}), tmp_path / "b.csv"))


def test_a_row_for_each_value_and_a_file_for_each_sensor(tmp_path):
    long = read_items(
        save_rows(ROWS, tmp_path / "long.csv"), channels=["speed_kmh", "steering_deg"]
    )
    tall = ROWS.melt(["id", "time_s"], ["speed_kmh", "steering_deg"], "signal")
    np.testing.assert_allclose(
        read_items(save_rows(tall, tmp_path / "tall.csv")).values, long.values
    )
    for number, (_, log) in enumerate(ROWS.groupby("id", sort=False)):
        save_rows(log[["time_s", "speed_kmh"]], tmp_path / f"flat/scene-{number:02}_a.csv")
        save_rows(log[["time_s", "steering_deg"]], tmp_path / f"flat/scene-{number:02}_b.csv")
    flat = read_items(tmp_path / "flat")
    assert flat.ids[3] == "scene-03"
    np.testing.assert_allclose(flat.values, long.values)


def test_a_header_of_numbers_a_stray_table_and_a_false_start(tmp_path):
    waves = pd.DataFrame(np.sin(np.arange(20) / 4 + np.arange(9)[:, None] * 2))
    assert len(read_items(save_rows(waves, tmp_path / "wide.csv")).ids) == 9
    for number, (_, log) in enumerate(ROWS.groupby("id", sort=False)):
        save_rows(
            log.drop(columns="id").head(3 if number == 2 else None),
            tmp_path / f"logs/{number:02}.csv",
        )
    save_rows(
        pd.DataFrame({"mass": [1200, 1500, 1300], "age": [3, 9, 4]}), tmp_path / "logs/cars.csv"
    )
    logs = read_items(tmp_path / "logs")
    assert logs.skipped_files == ["cars.csv: none of the logs' columns"]
    assert logs.exclusion_reasons == ["", "", "too few rows", *[""] * 12]


@pytest.mark.parametrize("cell", ["−1234.5", "(1234.5)", "1234.5-", "-1\u202f234.5"])
def test_a_channel_keeps_its_negative_values_however_they_are_written(tmp_path, cell):
    rows = [f"{time},{time % 7},{cell if time % 2 else 2.5}" for time in range(40)]
    (path := tmp_path / "drive.csv").write_text(
        "\n".join(["time_s,speed,torque", *rows, "inf,1,2"]), "utf-8-sig"
    )
    logs = read(path, Settings("logs"))
    assert logs.values[:, logs.channels.index("torque")].tolist() == [2.5, -1234.5] * 20


def test_real_minus_signs_in_utf8_lose_no_channel(tmp_path):
    rows = [f"{index // 50},{index % 50},{index % 7}.5,-{index % 9}.25" for index in range(400)]
    plain = "\n".join(["id,t,speed,torque", *rows])
    (tmp_path / "plain.csv").write_text(plain, "utf-8")
    (tmp_path / "typeset.csv").write_text(plain.replace("-", "−"), "utf-8")
    first, second = (
        read(tmp_path / name, Settings("logs")) for name in ("plain.csv", "typeset.csv")
    )
    np.testing.assert_array_equal(first.values, second.values)
