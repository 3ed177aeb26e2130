"""Which files in a folder are ours: those that still have the checksum that we noted."""

import json
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

from casebook.inputs import checksum


def read_json(path: Path) -> dict[str, Any]:
    """The object in a JSON file; empty where the file is missing or is something else."""
    with suppress(OSError, ValueError):
        if isinstance(content := json.loads(path.read_bytes()), dict):
            return content
    return {}


@dataclass
class Ledger:
    folder: Path
    checksums: dict[str, str] = field(default_factory=dict)

    @classmethod
    def load(cls, folder: Path, path: Path) -> Self:
        return cls(folder, read_json(path))

    def save(self, path: Path) -> None:
        path.write_text(json.dumps(self.checksums), "utf-8")

    def owns(self, name: str) -> bool:
        path = self.folder / name
        is_noted = name in self.checksums and path.is_file()
        return is_noted and checksum(path) == self.checksums[name]

    def note(self, name: str, path: Path | None = None) -> None:
        """Claim a file. `path` is where it lies until it is moved into the folder."""
        self.checksums[name] = checksum(path or self.folder / name)
