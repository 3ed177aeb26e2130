from datetime import date

import pytest
from conftest import CASES
from hypothesis import given
from hypothesis import strategies as st
from papermill.cli import _resolve_type
from papermill.iorw import read_yaml_file

from casebook import inputs, parameters
from casebook.errors import InputError
from casebook.parameters import as_text, declared_in, resolve
from casebook.parameters.files import read_parameter_file
from casebook.parameters.untyped import as_papermill
from casebook.publish import catalog, plan

DECLARED = declared_in("""
as_of: Day | None = None  # The last day
flag: bool = True
area: str = "a=b"  # Has an equals sign # and a hash
areas: list[str] = []
rate: float = 0.5
size: Count = 1
zone: Zone = "UTC"
data: File | None = None
cut: Share | Literal["auto"] = "auto"
goals: dict[Literal["a", "b"], Share] = {"a": 0.1, "b": 0.2}
""")


def test_yesterday_follows_an_optional_zone():
    declared = declared_in("day: Day | None = None\nzone: Zone | None = None")
    east, west = (
        resolve(declared, {"day": "yesterday", "zone": zone})["day"]
        for zone in ("Pacific/Kiritimati", "Pacific/Pago_Pago")
    )
    assert east > west  # their clocks are 25 hours apart
    assert west <= resolve(declared, {"day": "yesterday"})["day"] <= east


def test_a_default_may_contain_an_equals_sign():
    assert (DECLARED["area"].default, DECLARED["area"].help) == (
        "a=b",
        "Has an equals sign # and a hash",
    )


@pytest.mark.parametrize(
    ("name", "text", "value"),
    [
        ("flag", "false", False),
        ("area", "007", "007"),
        ("area", "None", "None"),
        ("areas", '007, NA,"x,y"', ["007", "NA", "x,y"]),
        ("as_of", "2017-11-25", date(2017, 11, 25)),
        ("as_of", date(2017, 11, 25), date(2017, 11, 25)),
        ("as_of", "None", None),
        ("zone", "europe/istanbul", "Europe/Istanbul"),
        ("cut", "0.4", 0.4),
        ("goals", "b=0.9", {"a": 0.1, "b": 0.9}),
    ],
)
def test_text_is_converted_by_the_declared_type(name, text, value):
    assert resolve(DECLARED, {name: text})[name] == value


@pytest.mark.parametrize(
    ("name", "value", "message"),
    [
        ("asof", "2017-11-25", "Did you mean 'as_of'"),
        ("as_of", "2017-13-45", "no such date"),
        ("as_of", "01/02/2017", "YYYY-MM-DD"),
        ("as_of", 20171125, "YYYY-MM-DD"),
        ("size", "many", "valid integer"),
        ("size", "0", "greater than or equal to 1"),
        ("size", True, "expected Count"),
        ("area", 7, "-r"),
        ("areas", [7], "-r"),
        ("areas", 7, "-r"),
        ("zone", "Mars/Olympus", "not a time zone"),
        ("data", "nowhere.csv", "No such file"),
        ("data", ".", "is a folder"),
        ("cut", "nan", "cut"),
        ("goals", "c=0.5", "'a' or 'b'"),
    ],
)
def test_bad_values_are_refused_with_the_cause(name, value, message):
    with pytest.raises(InputError, match=message):
        resolve(DECLARED, {name: value})


def test_a_derived_value_is_refused_where_it_would_be_stale():
    declared = declared_in(
        "%matplotlib inline\nstart, step = 1, 7\nend = start + step\nother = 0"
    )
    assert resolve(declared, {}) == {"start": 1, "step": 7, "other": 0}
    parameters.refuse_stale(declared, ["other"])
    parameters.refuse_stale(declared, ["start", "end"])
    with pytest.raises(InputError, match="derives 'end' from 'start'"):
        parameters.refuse_stale(declared, ["start"])


UNTYPED = declared_in(
    'text = "a"\nwhole = 1\nnothing = None\nitems = [1]\nflag = True\nodd: pd.Series = 1'
)


@given(
    st.text("01.e-_ TrueNo", max_size=5), st.sampled_from(["whole", "nothing", "odd"])
)
def test_an_untyped_option_gets_what_papermill_gives(text, name):
    assert repr(UNTYPED[name].convert(as_papermill(text))) == repr(_resolve_type(text))


def test_an_untyped_file_gets_what_papermill_gives(tmp_path):
    (path := tmp_path / "p.yaml").write_text(
        "text: 5\nwhole: '7'\nnothing: {a: [no, ~, 1.5, 2020-01-01], 2: b}\nitems: [2021, x]\nflag: off\nodd:\n"
    )
    assert repr(resolve(UNTYPED, read_parameter_file(path))) == repr(
        read_yaml_file(str(path))
    )


@pytest.mark.parametrize(
    ("name", "text", "value"),
    [
        ("text", "007", "007"),
        ("flag", "false", False),
        ("items", "2021,x", [2021, "x"]),
    ],
)
def test_an_untyped_default_mends_papermills_misreadings(name, text, value):
    assert UNTYPED[name].convert(as_papermill(text)) == value


@given(st.lists(st.text('ab,"=$ ', min_size=1).map(str.strip).filter(bool), min_size=1))
def test_a_list_survives_the_reproducing_command(areas):
    assert DECLARED["areas"].convert(as_text(areas)) == areas


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_yaml_is_read_as_text(tmp_path, encoding):
    path = tmp_path / "p.yaml"
    path.write_bytes(
        "areas: [010, no, 12:30, Kadıköy]\r\nrate: 1e-3\r\nsize: 010\r\n".encode(
            encoding
        )
    )
    values = resolve(DECLARED, read_parameter_file(path))
    assert (values["areas"], values["rate"], values["size"]) == (
        ["010", "no", "12:30", "Kadıköy"],
        0.001,
        10,
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a: 1\na: 2\n", "line 2: a is set twice"),
        ("- a", "name: value"),
        ("a: [", "line 1"),
    ],
)
def test_bad_parameter_files(tmp_path, text, message):
    (tmp_path / "p.yaml").write_text(text)
    with pytest.raises(InputError, match=message):
        read_parameter_file(tmp_path / "p.yaml")


def test_sweeps():
    weekly = ["2017-11-04", "2017-11-11", "2017-11-18", "2017-11-25", "2017-12-02"]
    assert plan.sweep_values("2017-11-04..2017-12-02") == weekly
    assert plan.sweep_values("2017-11-04..2017-12-02/14") == weekly[::2]
    assert plan.sweep_values("1,007") == ["1", "007"]


@pytest.mark.parametrize(
    "text",
    [
        "2017-12-02..2017-11-04",
        "2017-11-04..2017-12-02/0",
        "1900-01-01..2900-01-01",
        "a,,b",
    ],
)
def test_bad_sweeps(text):
    with pytest.raises(InputError):
        plan.sweep_values(text)


def test_every_bundled_parameter_file_passes_and_every_parameter_has_help():
    assert len(plan.plan(list(catalog.parameter_files()))) == len(
        catalog.parameter_files()
    )
    assert all(
        p.help for case in CASES for p in catalog.case_named(case).declared.values()
    )


def test_a_run_name_is_a_plain_word_whatever_the_parameters():
    (job,) = plan.plan(
        ["scotty"], pairs=[("areas", "../x,<b>"), ("as_of", "2017-11-25")]
    )
    assert job.name[:-8] == "scotty-2017-11-25-areas-x-b-"


def test_paths_name_no_home_directory(tmp_path, monkeypatch):
    (home := tmp_path / "home" / "ayse").mkdir(parents=True)
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.chdir(tmp_path)
    assert inputs.shown(home / "logs" / "a.csv") == "~/logs/a.csv"
    assert inputs.shown("home/ayse/a.csv") == "~/a.csv"
    monkeypatch.chdir(home)
    assert inputs.shown(home / "logs" / "a.csv") == "logs/a.csv"


def test_a_date_without_quotes_is_told_to_use_them():
    with pytest.raises(InputError, match="in quotes"):
        parameters.declared_in("as_of: Day | None = 2017-11-25")


def test_cells_and_files_that_papermill_takes(tmp_path):
    cell = "files = !ls\nif files:\n    mode = 1\nrate: int = 0.1\ncolumns: list = None\nmodel = {}"
    (path := tmp_path / "p.yaml").write_text(
        "mode: &base {a: 1, b: 2}\nmodel: {<<: *base, b: 3}"
    )
    assert resolve(declared_in(cell), read_parameter_file(path)) == {
        "mode": {"a": 1, "b": 2},
        "rate": 0.1,
        "columns": None,
        "model": {"a": 1, "b": 3},
    }
