"""From what a user gave to each parameter's checked value, and back to text."""

import csv
import re
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, Literal, get_args, get_origin

from pydantic import TypeAdapter, ValidationError

from casebook.errors import InputError, suggestion
from casebook.parameters.kinds import TYPES
from casebook.parameters.untyped import Unquoted, as_papermill, guessed

NOTHING = {"", "None", "null", "~"}
FLAGS = {"true": True, "yes": True, "false": False, "no": False}


@dataclass(frozen=True)
class Parameter:
    name: str
    annotation: str  # empty where it has none
    default: Any
    help: str
    is_required: bool = False
    formula: str = ""  # the code of a default that is no literal
    derived_from: frozenset[str] = frozenset()

    @cached_property
    def _type(self) -> Any:
        """None for no annotation, or for one that only the running notebook can know."""
        try:
            # The notebook's own code.
            return eval(self.annotation or "None", dict(TYPES))
        except (NameError, AttributeError, TypeError):
            return None

    @cached_property
    def _kinds(self) -> set[Any]:
        return set(_leaves(self._type))

    def is_default(self, value: Any) -> bool:
        """With no type to settle it, 1.0 and True are not a default of 1."""
        if self.formula or self.is_required:
            return False
        ours, default = plain(value), plain(self.default)
        return ours == default if self.annotation else repr(ours) == repr(default)

    @property
    def names_files(self) -> bool:
        return bool(re.search(r"\bFile", self.annotation))

    @property
    def type_name(self) -> str:
        """The annotation as a user needs it: `Annotated[int, Field(le=28)]` is `int (le=28)`."""
        return re.sub(
            r"Annotated\[(.*), Field(\(.*\))\]", r"\1 \2", self.annotation or "any"
        )

    def convert(self, given: Any, context: dict[str, Any] | None = None) -> Any:
        """Turn text, or what papermill made of it, into a value of the declared type."""
        if self._type is None:
            return self._as_untyped(given)
        if given is None and self.default is None:
            return None  # as in `limit: int = None`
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
            value = _split(value, dict in self._kinds)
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
            return guessed(adapter.validate_python(value, context=context))
        except ValidationError as error:
            reasons = dict.fromkeys(
                e["msg"].removeprefix("Value error, ") for e in error.errors()
            )
            raise InputError(
                f"Parameter {self.name} = {given!r}: {'; or '.join(reasons)}"
            ) from None

    def checked_default(self, context: dict[str, Any] | None) -> Any:
        """Python does not hold a default to its built-in type, as in `rate: int = 0.1`."""
        try:
            return self.convert(self.default, context)
        except InputError:
            if self._kinds & {Annotated, Literal}:
                raise
            return self.default

    def _as_untyped(self, given: Any) -> Any:
        """What papermill would pass, unless the default shows that to be a misreading."""
        if not isinstance(given, Unquoted) or given.guess is None:
            return guessed(given)
        if isinstance(self.default, list | dict) and not given.startswith(("[", "{")):
            return guessed(_split(given, isinstance(self.default, dict)))
        if isinstance(self.default, bool) and given.lower() in FLAGS:
            return FLAGS[given.lower()]
        if isinstance(self.default, str) and str(given.guess) != given:
            return str(given)  # 007
        return given.guess


def _split(text: str, into_pairs: bool) -> Any:
    """`a,b` or `a=1,b=2`."""
    items = [item.strip() for item in next(csv.reader([text], skipinitialspace=True))]
    read = as_papermill if isinstance(text, Unquoted) else str
    if into_pairs:
        pairs = (item.partition("=") for item in items)
        return {key: read(value) for key, _, value in pairs}
    return list(map(read, items))


def _leaves(annotation: Any) -> Iterator[Any]:
    origin, arguments = get_origin(annotation), get_args(annotation)
    yield origin or annotation
    for argument in arguments[:1] if origin is Annotated else arguments:
        yield from _leaves(argument)


def refuse_stale(declared: Mapping[str, Parameter], given: Collection[str]) -> None:
    """Given values arrive after the parameters cell has run, too late for what it derives."""
    for name, p in declared.items():
        if name not in given and (sources := p.derived_from.intersection(given)):
            raise InputError(
                f"The parameters cell derives {name!r} from {min(sources)!r}, so it would not "
                "follow the new value. Derive it in a later cell, or give it too."
            )


def resolve(
    declared: Mapping[str, Parameter], given: Mapping[str, Any]
) -> dict[str, Any]:
    """Every parameter's checked value: the given one, or its default if that is a literal."""
    if given and not declared:
        raise InputError(
            "It takes no parameters. Tag the cell that sets them `parameters`."
        )
    for name in given.keys() - declared.keys():
        raise InputError(f"Unknown parameter {name!r}. {suggestion(name, declared)}")
    for name, p in declared.items():
        if p.is_required and name not in given:
            raise InputError(f"Parameter {name} is required: {p.help}.")
    # "yesterday" depends on the notebook's time zone.
    zones = [p for p in declared.values() if re.search(r"\bZone\b", p.annotation)]
    context = None
    if zones:
        zone = zones[0].convert(given.get(zones[0].name, zones[0].default))
        context = {"timezone": zone or "UTC"}
    return {
        name: p.convert(given[name], context)
        if name in given
        else p.checked_default(context)
        for name, p in declared.items()
        if name in given or not p.formula
    }


def plain(value: Any) -> Any:
    """A checked value as JSON and papermill can hold it."""
    if isinstance(value, dict):
        return {str(key): plain(item) for key, item in value.items()}
    if isinstance(value, set):
        value = sorted(value, key=str)
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    return str(value) if isinstance(value, date | Path | bytes | complex) else value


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
