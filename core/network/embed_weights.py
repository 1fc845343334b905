#!/usr/bin/env python3
"""Embed models in the library, as network/models.hpp declares them: embed_weights.py SOURCE MODEL.safetensors..."""

import json
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Any

ESCAPES = [f"\\{byte:o}" for byte in range(256)]


def braced(values: Iterable[object]) -> str:
    return "{" + ", ".join(str(int(value) if isinstance(value, bool) else value) for value in values) + "}"


class Source:
    def __init__(self) -> None:
        self.arrays: list[str] = []

    def array(self, kind: str, values: Iterable[object]) -> str:
        """Defines one, and returns what stands for it."""
        entries = braced(values)
        if entries == "{}":  # C++ has no empty arrays.
            return entries
        name = f"array_{len(self.arrays)}"
        self.arrays.append(f"constexpr {kind} {name}[] = {entries};\n")
        return name

    def stage(self, stage: dict[str, Any], tensors: list[bytes]) -> str:
        fields = ("taps", "enlarges", "inputs", "outputs", "rectified", "skip")
        layers = [
            braced([*(layer[field] for field in fields), '"' + "".join(map(ESCAPES.__getitem__, tensor)) + '"'])
            for layer, tensor in zip(stage["layers"], tensors, strict=True)
        ]
        parts = [
            braced([f'"{prefix}_{name.upper()}"', first])
            for prefix, side in (("IN", "inputs"), ("OUT", "outputs"))
            for name, first in stage[side].items()
        ]
        return braced(
            [
                self.array("int", stage["neighbours"]),
                self.array("ChannelPart", parts),
                self.array("LayerWeights", layers),
            ]
        )

    def model(self, path: Path) -> str:
        # A safetensors file is the length of a JSON header, that header, and the tensors' bytes.
        content = path.read_bytes()
        end = 8 + int.from_bytes(content[:8], "little")
        header, data = json.loads(content[8:end]), content[end:]
        model, stages = json.loads(header["__metadata__"]["model"]), []
        for number, stage in enumerate(model["stages"]):
            tensors = []
            for index, layer in enumerate(stage["layers"]):
                tensor = header[f"stages.{number}.layers.{index}"]
                if (tensor["dtype"], tensor["shape"]) != (
                    "F16",
                    [layer["outputs"], layer["inputs"], *[layer["taps"]] * 2],
                ):
                    sys.exit(f"{path}: layer {index} of stage {number} is not the half floats that it is described as")
                tensors.append(data[slice(*tensor["data_offsets"])])
            stages.append(self.stage(stage, tensors))
        preset = f"QUELL_PRESET_{model['preset'].upper()}"
        return braced(
            [
                preset,
                f"Subject::{model['subject']}",
                model["delay"],
                model["reach"],
                self.array("StageWeights", stages),
            ]
        )


def main() -> None:
    target, *paths = map(Path, sys.argv[1:])
    source = Source()
    name = source.array("Model", [source.model(path) for path in paths])
    definitions = "".join(source.arrays) + f"const std::span<const Model> models = {name};\n"
    target.write_text(f'#include "network/models.hpp"\nnamespace quell {{\n{definitions}}}\n')


if __name__ == "__main__":
    main()
