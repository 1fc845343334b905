"""The folder beside the output in which finished chunks wait, from one run to the next if need be."""

import fcntl
import json
import os
import sys
from pathlib import Path

from . import Failure


class Store:
    """`recipe` is all that the chunks depend on. On leaving, only finished chunks that are still needed stay."""

    def __init__(self, output: Path, recipe: dict[str, object]) -> None:
        self.folder = output.with_name(f"{output.name}.chunks")
        self.record = self.folder / "recipe.json"
        self.recipe = recipe

    def __enter__(self) -> "Store":
        self.folder.mkdir(exist_ok=True)
        self.lock = os.open(self.folder, os.O_RDONLY)
        try:
            fcntl.flock(self.lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise Failure(f"Another run is at work in {self.folder}.") from None
        if not self.record.exists() and any(self.folder.iterdir()):
            raise Failure(f"{self.folder} is in the way.")
        if self.finished():
            earlier = json.loads(self.record.read_text())
            if changed := [name for name, value in self.recipe.items() if earlier.get(name) != value]:
                raise Failure(
                    f"The chunks in {self.folder} were made with another {' and '.join(changed)}."
                    " Repeat the earlier command, or delete that folder."
                )
        else:
            self.record.write_text(json.dumps(self.recipe))
        return self

    def __exit__(self, failure: object, *_: object) -> None:
        kept = {self.record, *self.finished()} if failure and self.finished() else set()
        for path in set(self.folder.iterdir()) - kept:
            path.unlink()
        if kept:
            print(f"The finished chunks are in {self.folder}. The same command carries on from them.", file=sys.stderr)
        else:
            self.folder.rmdir()
        os.close(self.lock)

    def chunk(self, first: int, suffix: str) -> Path:
        return self.folder / f"chunk-{first}{suffix}"

    def finished(self) -> list[Path]:
        return list(self.folder.glob("chunk-*"))
