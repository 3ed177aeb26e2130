"""A notebook's parameters cell declares each parameter once; this reads it and checks values.

epochs: Count = 15  # Passes over the training rows
"""

import ast
import csv
import glob
import re
import zoneinfo
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, Literal, get_args, get_origin

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    TypeAdapter,
    ValidationError,
    ValidationInfo,
)

from casebook import inputs
from casebook.errors import InputError, suggestion


def _existing(source: str) -> str:
    inputs.locate(source)
    return inputs.shown(source)


def _not_a_folder(source: str) -> str:
    if folders := [path for path in inputs.locate(source) if path.is_dir()]:
        raise InputError(f"{inputs.shown(folders[0])} is a folder. Name a file in it.")
    return source


def _file_or_any_glob(source: str) -> str:
    is_glob = glob.has_magic(source) and not inputs.matches(source)
    return inputs.shown(source) if is_glob else _not_a_folder(_existing(source))


def _known_zone(name: str) -> str:
    zones = {zone.lower(): zone for zone in zoneinfo.available_timezones()}
    if name.strip().lower() not in zones:
        raise InputError("not a time zone. Use a name such as Europe/Istanbul.")
    return zones[name.strip().lower()]


def _iso_day(value: object, given: ValidationInfo) -> object:
    if isinstance(value, date):
        return value
    if str(value).strip().lower() == "yesterday":
        zone = zoneinfo.ZoneInfo((given.context or {}).get("timezone", "UTC"))
        return datetime.now(zone).date() - timedelta(1)
    if not (
        found := re.fullmatch(r"(\d{4})[-/.](\d\d?)[-/.](\d\d?)", str(value).strip())
    ):
        raise InputError("write a date as YYYY-MM-DD, or yesterday.")
    try:
        return date(*map(int, found.groups()))
    except ValueError as error:
        raise InputError(f"there is no such date ({error}).") from None


FileOrFolder = Annotated[str, AfterValidator(_existing)]
File = Annotated[FileOrFolder, AfterValidator(_not_a_folder)]
Files = Annotated[
    str, AfterValidator(_file_or_any_glob)
]  # a glob may match nothing yet
Day = Annotated[date, BeforeValidator(_iso_day)]
Zone = Annotated[str, AfterValidator(_known_zone)]
Count = Annotated[int, Field(ge=1, le=100_000)]
Share = Annotated[float, Field(ge=0, le=1)]
Seed = Annotated[int, Field(ge=0, lt=2**31)]

# The names that an annotation in a parameters cell may use, besides the built-in types.
TYPES = {
    "File": File,
    "Files": Files,
    "FileOrFolder": FileOrFolder,
    "Day": Day,
    "Zone": Zone,
    "Count": Count,
    "Share": Share,
    "Seed": Seed,
    "date": Day,
    "Path": Path,
    "Annotated": Annotated,
    "Field": Field,
    "Literal": Literal,
}
NOTHING = {"", "None", "null", "~"}


@dataclass(frozen=True)
class Parameter:
    name: str
    annotation: str
    default: Any
    help: str
    is_required: bool = False

    @cached_property
    def _type(self) -> Any:
        try:
            return eval(self.annotation, dict(TYPES))  # the notebook's own code
        except (NameError, TypeError) as error:
            raise InputError(
                f"The type of parameter {self.name} is unknown: {error}."
            ) from None

    @cached_property
    def _kinds(self) -> set[Any]:
        return set(_leaves(self._type))

    @property
    def names_files(self) -> bool:
        return bool(re.search(r"\bFile", self.annotation))

    @property
    def type_name(self) -> str:
        """The annotation as a user needs it: `Annotated[int, Field(le=28)]` is `int (le=28)`."""
        return re.sub(r"Annotated\[(.*), Field(\(.*\))\]", r"\1 \2", self.annotation)

    def convert(self, given: Any, context: dict[str, Any] | None = None) -> Any:
        """Turn text, or what papermill made of it, into a value of the declared type."""
        value = given
        if (
            isinstance(value, str)
            and value.strip() in NOTHING
            and type(None) in self._kinds
        ):
            value = None
        elif value in (None, "") and list in self._kinds:
            value = []
        elif isinstance(value, str) and self._kinds & {list, dict}:
            value = [
                item.strip()
                for item in next(csv.reader([value], skipinitialspace=True))
            ]
            if dict in self._kinds:
                value = dict(item.partition("=")[::2] for item in value)
        if isinstance(value, dict) and isinstance(self.default, dict):
            value = self.default | value
        for item in value if isinstance(value, list) else [value]:
            if (
                isinstance(item, int | float)
                and str in self._kinds
                and not self._kinds & {int, float}
            ):
                raise InputError(
                    f"Parameter {self.name} takes text, but papermill made {item!r} of it. "
                    "Pass it with -r in place of -p, or quote it in the YAML file."
                )
            if isinstance(item, bool) and not self._kinds & {bool, object, list}:
                raise InputError(
                    f"Parameter {self.name} = {item}: expected {self.type_name}."
                )
        adapter = TypeAdapter(self._type)
        try:
            return adapter.validate_python(value, context=context)
        except ValidationError as error:
            reasons = dict.fromkeys(
                e["msg"].removeprefix("Value error, ") for e in error.errors()
            )
            raise InputError(
                f"Parameter {self.name} = {given!r}: {'; or '.join(reasons)}"
            ) from None


def _leaves(annotation: Any) -> Iterator[Any]:
    origin, arguments = get_origin(annotation), get_args(annotation)
    yield origin or annotation
    for argument in arguments[:1] if origin is Annotated else arguments:
        yield from _leaves(argument)


def declared_in(cell: str) -> dict[str, Parameter]:
    """Read a parameters cell without running it."""
    try:
        statements = ast.parse(cell).body
    except SyntaxError as error:
        raise InputError(f"The parameters cell is not plain Python: {error}") from None
    lines, declared = cell.split("\n"), {}
    for statement in statements:
        match statement:
            case ast.Import() | ast.ImportFrom():
                continue
            case ast.AnnAssign(
                target=ast.Name(id=name), value=value, annotation=written
            ):
                annotation = ast.unparse(written)
            case ast.Assign(targets=[ast.Name(id=name)], value=value):
                annotation = ""
            case _:
                name, value = ast.unparse(statement), None
        is_required = isinstance(statement, ast.AnnAssign) and value is None
        try:
            default = None if is_required else ast.literal_eval(value or "")
        except (ValueError, SyntaxError):
            if value and re.fullmatch(r"\d{4} - \d+ - \d+", ast.unparse(value)):
                raise InputError(
                    f'Put the date of {name} in quotes, as in "2017-11-25".'
                ) from None
            raise InputError(
                f"The parameters cell may only assign literals, and {name!r} does not. "
                "Derive values in a later cell, so that they follow the parameters."
            ) from None
        after = lines[(statement.end_lineno or 1) - 1].encode()[
            statement.end_col_offset :
        ]
        annotation = annotation or (
            "object" if default is None else type(default).__name__
        )
        declared[name] = Parameter(
            name, annotation, default, after.decode().strip(" #"), is_required
        )
    return declared


def resolve(
    declared: Mapping[str, Parameter], given: Mapping[str, Any]
) -> dict[str, Any]:
    """Every parameter's checked value: the given one, or its default."""
    for name in given.keys() - declared.keys():
        raise InputError(f"Unknown parameter {name!r}. {suggestion(name, declared)}")
    for name, p in declared.items():
        if p.is_required and name not in given:
            raise InputError(f"Parameter {name} is required: {p.help}.")
    # "yesterday" depends on the notebook's time zone.
    zones = [p for p in declared.values() if p.annotation == "Zone"]
    context = None
    if zones:
        context = {
            "timezone": zones[0].convert(given.get(zones[0].name, zones[0].default))
        }
    return {
        name: p.convert(given.get(name, p.default), context)
        for name, p in declared.items()
    }


def plain(value: Any) -> Any:
    """A checked value as JSON and papermill can hold it."""
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    return str(value) if isinstance(value, date | Path) else value


def as_text(value: Any) -> str:
    """A value as it is typed after `-p NAME`."""
    if isinstance(value, dict):
        return ",".join(f"{key}={item}" for key, item in value.items())
    if isinstance(value, list):
        items = [str(item) for item in value]
        return ",".join(
            '"{}"'.format(item.replace('"', '""')) if re.search('[,"]', item) else item
            for item in items
        )
    return str(value)
