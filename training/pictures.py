"""Fetches what manifest.csv lists, checks it, and writes it to a folder for each kind: photo, drawing and clip."""

import argparse
import csv
import hashlib
import shutil
import subprocess
import zipfile
from pathlib import Path

from PIL import Image

MANIFEST = Path(__file__).with_name("manifest.csv")
# A camera's picture is reduced to this, which takes out most of its own noise and artefacts.
LONGEST_SIDE = 1536


def fetch(source: str, folder: Path) -> None:
    """Unpacks debian:PACKAGE/SUITE, pypi:NAME==VERSION or github:OWNER/NAME in the folder."""
    kind, name = source.split(":")
    downloads = folder.with_name(f"{folder.name}.download")
    downloads.mkdir(parents=True, exist_ok=True)
    if kind == "github":
        subprocess.check_call(["git", "clone", "--depth=1", f"https://github.com/{name}", folder])
    elif kind == "pypi":
        subprocess.check_call(
            ["python3", "-m", "pip", "download", "--no-deps", "--only-binary=:all:", name], cwd=downloads
        )
        zipfile.ZipFile(next(downloads.glob("*.whl"))).extractall(folder)
    else:
        subprocess.check_call(
            [Path(__file__).resolve().parents[1] / "tools/download-package", *name.split("/")], cwd=downloads
        )
        subprocess.check_call(["dpkg-deb", "--extract", next(downloads.glob("*.deb")), folder])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sources", type=Path, help="the folder for the downloads; those already there are kept")
    parser.add_argument("pictures", type=Path)
    arguments = parser.parse_args()
    for entry in csv.DictReader(MANIFEST.read_text("utf-8").splitlines()):
        folder = arguments.sources / "".join(letter if letter.isalnum() else "-" for letter in entry["source"])
        if not folder.exists():
            fetch(entry["source"], folder)
        original = folder / entry["path"]
        if hashlib.sha256(original.read_bytes()).hexdigest() != entry["sha256"]:
            raise SystemExit(f"{original} is not the file that {MANIFEST} lists: its checksum differs")
        target = arguments.pictures / entry["kind"]
        target.mkdir(parents=True, exist_ok=True)
        if entry["kind"] == "clip":
            shutil.copy(original, target)
            continue
        picture = Image.open(original).convert("RGB")
        if entry["kind"] == "photo" and max(picture.size) > LONGEST_SIDE:
            side = min(LONGEST_SIDE, max(picture.size) // 2)
            picture.thumbnail((side, side), Image.Resampling.LANCZOS, reducing_gap=None)
        picture.save(target / f"{original.stem}.webp", lossless=True, quality=50)


if __name__ == "__main__":
    main()
