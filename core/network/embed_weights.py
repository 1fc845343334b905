#!/usr/bin/env python3
"""Embed networks in the library, each as weights::NAME: embed_weights.py SOURCE NAME.safetensors..."""

import json
import sys
from pathlib import Path


def definition(path: Path) -> str:
    # A safetensors file is the length of a JSON header, that header, and the tensors' bytes.
    content = path.read_bytes()
    end = 8 + int.from_bytes(content[:8], "little")
    header, data = json.loads(content[8:end]), content[end:]
    layers = []
    for index, layer in enumerate(json.loads(header["__metadata__"]["layers"])):
        tensor = header[f"layers.{index}"]
        if tensor["dtype"] != "F16":
            sys.exit(f"{path}: layer {index} is {tensor['dtype']}, but must be F16")
        outputs, inputs, taps, _ = tensor["shape"]
        halves = "".join(f"\\{byte:o}" for byte in data[slice(*tensor["data_offsets"])])
        fields = [taps, int(layer["enlarges"]), inputs, outputs, layer["rectified"], layer["skip"]]
        layers.append(f'{{{", ".join(str(int(field)) for field in fields)}, "{halves}"}},\n')
    return (
        f"static constexpr LayerWeights {path.stem}_layers[] = {{\n{''.join(layers)}}};\n"
        f"const NetworkWeights {path.stem} = {{{int(header['__metadata__']['neighbours'])}, {path.stem}_layers}};\n"
    )


def main() -> None:
    source, *networks = map(Path, sys.argv[1:])
    definitions = "".join(map(definition, networks))
    source.write_text(f'#include "network/weights.hpp"\nnamespace quell::weights {{\n{definitions}}}\n')


if __name__ == "__main__":
    main()
