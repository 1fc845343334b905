#!/usr/bin/env python3
"""Embed OpenCL sources in the library, each as kernels::FOLDER::NAME: embed.py HEADER SOURCE KERNEL.cl..."""

import sys
from pathlib import Path


def in_namespace(kernel: Path, code: str) -> str:
    return f"namespace quell::kernels::{kernel.parent.name} {{\n{code}\n}}\n"


def declaration(kernel: Path) -> str:
    return in_namespace(kernel, f"extern const std::string_view {kernel.stem};")


def definition(kernel: Path) -> str:
    # The #line directive makes a driver's messages point into the right file.
    text = f'#line 1 "{kernel.parent.name}/{kernel.name}"\n'.encode() + kernel.read_bytes()
    letters = ",".join(str(byte) for byte in text)
    return in_namespace(
        kernel,
        f"static const char {kernel.stem}_text[] = {{{letters}}};\n"
        f"const std::string_view {kernel.stem}({kernel.stem}_text, {len(text)});",
    )


def main() -> None:
    header, source, *kernels = map(Path, sys.argv[1:])
    declarations = "#pragma once\n#include <string_view>\n" + "".join(map(declaration, kernels))
    if not header.exists() or header.read_text() != declarations:  # A newer date would rebuild the library.
        header.write_text(declarations)
    source.write_text(f'#include "{header.name}"\n' + "".join(map(definition, kernels)))


if __name__ == "__main__":
    main()
