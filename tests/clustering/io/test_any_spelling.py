"""One table, written in a random mix of the ways that people save them, always reads back the
same.
"""

import gzip
import zipfile

import numpy as np
import pandas as pd
import pytest

from clustering import Settings, read

IDS = ["007", "1372636858620000589", "车辆十二号", "car 7"]
START = pd.Timestamp("2026-05-13 23:59:50")
HEADERS = [
    ["track_id", "time", "x", "y"],
    ["TRACK ID", "Timestamp", "X (m)", "Y (m)"],
    ["vehicleId", "DateTime", "pos_x", "pos_y"],
    ["车辆编号", "时间", "x坐标", "y坐标"],
]
CLOCKS = [
    lambda t: t.dt.strftime("%Y-%m-%d %H:%M:%S.%f"),
    lambda t: t.dt.strftime("%Y-%m-%dT%H:%M:%S.%f+02:00"),
    lambda t: t.dt.strftime("%d/%m/%Y %H:%M:%S.%f"),
    lambda t: t.dt.strftime("%m/%d/%Y %I:%M:%S.%f %p"),
    lambda t: t.dt.strftime("%H:%M:%S.%f"),
    lambda t: (t - START).dt.total_seconds(),
    *(lambda t, n=n: t.dt.as_unit("ns").astype("int64") // 10**n for n in (0, 3, 6)),
    lambda t: t.dt.as_unit("ms").astype("int64") / 1000,
]


def write_variant(directory, rows, random):
    def pick_option(*options):
        return options[random.integers(len(options))]

    rows = rows.assign(time=pick_option(*CLOCKS)(rows["time"])).sample(frac=1, random_state=random)
    rows = rows.set_axis(pick_option(*HEADERS), axis=1).iloc[:, random.permutation(4)]
    container = pick_option("csv", "csv", "csv", "csv.gz", "zip", "xlsx", "parquet")
    path, encoding = directory / f"t.{container}", None
    if container == "parquet":
        rows.to_parquet(path)
    elif container == "xlsx":
        long = {name: str for name in rows if rows[name].dtype == "int64"}  # Too long for a cell.
        rows.astype(long).to_excel(
            path, index=False, startrow=pick_option(0, 3), engine="xlsxwriter"
        )
    else:
        separator, decimal = pick_option(
            (",", "."), (";", ","), (";", "."), ("\t", "."), ("\t", ","), (" ", ".")
        )
        lines = rows.to_csv(
            index=False, sep=separator, decimal=decimal, na_rep=pick_option("-", "NaN")
        ).splitlines()
        lines.insert(random.integers(2, len(lines)), pick_option("", lines[-1]))
        lines.insert(1, pick_option("", separator.join(["unit"] * 4)))
        text = pick_option("\n", "\r\n").join(
            [*pick_option([], ["Survey of site 12, north camera", ""]), *lines]
        )
        written = pick_option("utf-8", "utf-8-sig", "utf-16", "gbk")
        encoding = "gbk" if written == "gbk" else None  # Too few characters to detect.
        raw = text.encode(written)
        if container == "zip":
            with zipfile.ZipFile(path, "w") as archive:
                archive.writestr("day/t.csv", raw)
        else:
            path.write_bytes(gzip.compress(raw) if container == "csv.gz" else raw)
    return path, Settings(encoding=encoding)


@pytest.mark.parametrize("seed", range(80))
def test_reads_back_the_same(tmp_path, seed):
    random = np.random.default_rng(seed)
    points, seconds = random.normal(0, 900, (4, 12, 2)).round(2), np.arange(12) * 1.5
    rows = pd.DataFrame(
        {"id": np.repeat(IDS, 12), "time": START + pd.to_timedelta(np.tile(seconds, 4), "s")}
        | {"x": points[..., 0].ravel(), "y": points[..., 1].ravel()}
    )
    blank = rows.iloc[[5]].assign(time=START + pd.Timedelta("1s"), x=np.nan)
    tracks = read(*write_variant(tmp_path, pd.concat([rows, blank]), random))
    assert sorted(tracks.ids) == sorted(IDS)
    np.testing.assert_allclose(
        tracks.values.reshape(4, 12, 2), points[[IDS.index(name) for name in tracks.ids]]
    )
    np.testing.assert_allclose(tracks.times - tracks.times[0], np.tile(seconds, 4), atol=1e-5)
