"""Starts `quell-tiff`, which pip installs even without the packages that it needs."""

import sys


def main() -> None:
    try:
        from .command import run
    except ModuleNotFoundError as error:
        sys.exit(f"quell-tiff needs {error.name}. Install Quell with its extra, as quell-denoise[tiff]")
    run()


if __name__ == "__main__":
    main()
