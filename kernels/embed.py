#!/usr/bin/env python3
"""Embed OpenCL sources in the library: embed.py HEADER SOURCE KERNEL.cl..."""

import sys
from pathlib import Path


def definition(kernel: Path) -> str:
    # The #line directive makes a driver's messages point into the right file.
    text = f'#line 1 "{kernel.name}"\n'.encode() + kernel.read_bytes()
    letters = ",".join(str(byte) for byte in text)
    return (
        f"static const char {kernel.stem}_text[] = {{{letters}}};\n"
        f"const std::string_view {kernel.stem}({kernel.stem}_text, {len(text)});\n"
    )


def main() -> None:
    header, source, *kernels = map(Path, sys.argv[1:])
    declarations = "".join(f"extern const std::string_view {kernel.stem};\n" for kernel in kernels)
    header.write_text(f"#pragma once\n#include <string_view>\nnamespace quell::kernels {{\n{declarations}}}\n")
    definitions = "".join(map(definition, kernels))
    source.write_text(f'#include "{header.name}"\nnamespace quell::kernels {{\n{definitions}}}\n')


if __name__ == "__main__":
    main()
