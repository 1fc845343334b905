"""The output's name, and the folder beside it that holds the work until the result is whole."""

import contextlib
import fcntl
import json
import os
import shutil
import sys
from pathlib import Path

from . import Failure


def check_place(path: Path) -> None:
    if not path.parent.is_dir():
        raise Failure(f"There is no folder {path.parent}.")
    if not os.access(path.parent, os.W_OK):
        raise Failure(f"The folder {path.parent} cannot be written to.")


class Output:
    """Finished chunks wait in the folder from one run to the next. `recipe` is all that they depend on."""

    def __init__(self, path: Path, folder_suffix: str, recipe: dict[str, object]) -> None:
        if os.path.lexists(path):
            raise Failure(f"{path} exists already.")
        check_place(path)
        self.path, self.recipe = path, recipe
        self.folder = path.with_name(path.name + folder_suffix)
        self.record = self.folder / "recipe.json"
        self.scratch = self.folder / "unfinished"  # For all that does not outlast the run.

    def __enter__(self) -> "Output":
        self.folder.mkdir(exist_ok=True)
        self.lock = os.open(self.folder, os.O_RDONLY)
        try:
            fcntl.flock(self.lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise Failure(f"Another run is at work in {self.folder}.") from None
        if not self.record.exists() and any(self.folder.iterdir()):
            raise Failure(f"{self.folder} is in the way.")
        if self.finished():
            self.check_recipe()
        try:
            if not self.finished():
                self.record.write_text(json.dumps(self.recipe))
            shutil.rmtree(self.scratch, ignore_errors=True)  # Of a run that was killed.
            self.scratch.mkdir()
        except BaseException as failure:
            self.__exit__(failure)
            raise
        return self

    def check_recipe(self) -> None:
        earlier = {}
        with contextlib.suppress(ValueError):  # A power cut can leave it empty.
            earlier = json.loads(self.record.read_text())
        if changed := [name for name, value in self.recipe.items() if earlier.get(name) != value]:
            raise Failure(
                f"The chunks in {self.folder} were made with another {' and '.join(changed)}."
                " Repeat the earlier command, or delete that folder."
            )

    def __exit__(self, failure: object, *_: object) -> None:
        shutil.rmtree(self.scratch, ignore_errors=True)
        if failure and self.finished():
            print(f"The finished chunks are in {self.folder}. The same command carries on from them.", file=sys.stderr)
        else:
            for path in [*self.finished(), self.record]:
                path.unlink(missing_ok=True)
            if not any(self.folder.iterdir()):
                self.folder.rmdir()
        os.close(self.lock)

    def chunk(self, first: int, suffix: str) -> Path:
        return self.folder / f"chunk-{first}{suffix}"

    def finished(self) -> list[Path]:
        return list(self.folder.glob("chunk-*"))

    def deliver(self, result: Path) -> None:
        """Gives a result that has been verified the output's name, unless another file has taken that meanwhile."""
        with result.open("rb") as file:
            os.fsync(file.fileno())  # The chunks are about to go, and a network's disk may only now turn out full.
        try:
            os.link(result, self.path)  # Unlike a rename, this replaces nothing.
        except OSError:
            if not os.path.lexists(self.path):  # The file system has no hard links, as FAT.
                result.rename(self.path)
                return
            failure = f"{self.path} has appeared meanwhile, and is left alone."
            if not self.finished():
                failure += f" The result is {result.rename(self.folder / self.path.name)}."
            raise Failure(failure) from None
