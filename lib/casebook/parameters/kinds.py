"""The types that a parameter can declare, each with its check."""

import glob
import re
import typing
import zoneinfo
from datetime import date, datetime, timedelta
from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator, BeforeValidator, Field, ValidationInfo

from casebook import inputs
from casebook.errors import InputError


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
# A glob may match nothing yet.
Files = Annotated[str, AfterValidator(_file_or_any_glob)]
Day = Annotated[date, BeforeValidator(_iso_day)]
Zone = Annotated[str, AfterValidator(_known_zone)]
Count = Annotated[int, Field(ge=1, le=100_000)]
Share = Annotated[float, Field(ge=0, le=1)]
Seed = Annotated[int, Field(ge=0, lt=2**31)]

# The names that an annotation in a parameters cell may use, besides the built-in types.
TYPES = {name: getattr(typing, name) for name in typing.__all__} | {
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
    "Field": Field,
}
