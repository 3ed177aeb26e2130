"""The index groups runs into series, and shows how their forecasts really did."""

import json
import shutil

from conftest import page_of

from casebook.publish import index
from casebook.publish.store import Store


def stored(out, name, day, data, areas, **metrics):
    """A run's folder, as far as the index reads it."""
    (out / name).mkdir()
    record = {
        "format": 1,
        "case": "scotty",
        "parameters": {"data": data, "previous": f"sent/{day}.csv"},
        "changed": ["data", "previous"],
        "inputs": {"data": name},
        "title": name,
        "headline": name,
        "day": day,
        "started": f"{day}T06:00:00+00:00",
    }
    record |= dict.fromkeys(
        ["key", "files", "help", "versions", "command", "picture", "seconds"]
    )
    (out / name / "run.json").write_text(json.dumps(record))
    scores = {"score": {"accuracy": 0.8, "rmse": 12.34}, "data": {"areas": areas}}
    (out / name / "metrics.json").write_text(json.dumps(scores | metrics))


def series(out):
    index.rebuild(Store(out))
    return page_of(out, "index.html").select(".series")


def test_weekly_runs_are_one_series_with_a_stable_address(tmp_path):
    stored(tmp_path, "first", "2024-05-05", "export-2024-05-05.csv", ["a"])
    (one,) = series(tmp_path)
    address = one.select_one("a[href^=latest]")["href"]
    stored(tmp_path, "second", "2024-05-12", "export-2024-05-12.csv", ["a", "b"])
    sent = [{"first_day": "2024-05-06", "accuracy": 0.61}]
    stored(
        tmp_path,
        "third",
        "2024-05-19",
        "export-2024-05-19.csv",
        ["b"],
        track_record=sent,
    )
    (one,) = series(tmp_path)
    assert [h.get_text() for h in one.select("h3")] == ["third", "second", "first"]
    assert len(one.select("details h3")) == 2 and "12.3" in one.dl.get_text()
    assert [point.get_text() for point in one.select("circle")] == [
        "2024-05-05: 61.0% in the event",
        "2024-05-12: 80.0% promised",
        "2024-05-19: 80.0% promised",
    ]
    assert page_of(tmp_path, address).a["href"] == "third/report.html"


def test_two_cities_with_one_file_name_stay_apart_and_deleted_runs_go(tmp_path):
    stored(tmp_path, "leeds", "2024-05-05", "export.csv", ["Headingley"])
    stored(tmp_path, "york", "2024-05-06", "export.csv", ["Clifton"])
    stored(tmp_path, "leeds again", "2024-05-12", "export.csv", ["Headingley"])
    leeds, york = series(tmp_path)
    assert "what data holds" in leeds.get_text() and not york.select("circle")
    shutil.rmtree(tmp_path / "york")
    assert len(series(tmp_path)) == len(list(tmp_path.glob("latest-*.html"))) == 1


def test_a_run_from_a_later_release_is_named_and_left_alone(tmp_path):
    (tmp_path / "later").mkdir()
    (tmp_path / "later/run.json").write_text(
        '{"format": 99, "case": "x", "key": 1, "files": {}}'
    )
    assert index.rebuild(Store(tmp_path)) == ["later"]
