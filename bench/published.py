"""python bench/published.py FOLDER: fetches the published models that `simplify` is measured on.

It needs a Python with PyTorch, onnx, timm and transformers, since two of them must be exported.
"""

import shutil
import sys
from pathlib import Path
from typing import Any

import timm
import torch
import transformers
from huggingface_hub import hf_hub_download

FILES = {
    "minilm": ("Xenova/all-MiniLM-L6-v2", "onnx/model.onnx"),
    "piper": ("rhasspy/piper-voices", "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx"),
    "kokoro": ("onnx-community/Kokoro-82M-v1.0-ONNX", "onnx/model.onnx"),
}


class FirstOutput(torch.nn.Module):  # type: ignore[misc]
    def __init__(self, model: torch.nn.Module) -> None:
        super().__init__()
        self.model = model

    def forward(self, x: torch.Tensor) -> Any:
        result = self.model(x)
        return result if torch.is_tensor(result) else result[0]


def main() -> None:
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    folder = Path(sys.argv[1])
    folder.mkdir(parents=True, exist_ok=True)
    for name, place in FILES.items():
        shutil.copy(hf_hub_download(*place), folder / f"{name}.onnx")
    modules = {
        "resnet50": timm.create_model("resnet50.a1_in1k", pretrained=True),
        "dinov2": transformers.AutoModel.from_pretrained("facebook/dinov2-small"),
    }
    for name, module in modules.items():
        with torch.no_grad():
            torch.onnx.export(
                FirstOutput(module).eval(),
                (torch.zeros(1, 3, 224, 224),),
                folder / f"{name}.onnx",
                input_names=["x"],
                output_names=["y"],
                opset_version=17,
                dynamo=False,
            )


if __name__ == "__main__":
    main()
