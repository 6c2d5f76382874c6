"""The networks of gpu-entsel as PyTorch modules, with the same names for their parameters."""

import json
from collections import Counter, OrderedDict
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import load_file
from torch import Tensor, nn

Json = dict[str, Any]


def named(**modules: nn.Module) -> nn.Sequential:
    return nn.Sequential(OrderedDict(modules))


def conv(
    inputs: int, outputs: int, kernel: int, stride: int = 1, groups: int = 1, bias: bool = False
) -> nn.Module:
    return nn.Conv2d(inputs, outputs, kernel, stride, kernel // 2, groups=groups, bias=bias)


def normed(layer: nn.Module) -> nn.Module:
    return named(conv=layer, norm=nn.BatchNorm2d(layer.out_channels))


def activated(layer: nn.Module) -> nn.Module:
    return named(norm=nn.BatchNorm2d(layer.in_channels), relu=nn.ReLU(inplace=True), conv=layer)


def head(channels: int, classes: int, bias: bool = True) -> dict[str, nn.Module]:
    return {
        "pool": nn.AdaptiveAvgPool2d(1),
        "flatten": nn.Flatten(),
        "head": nn.Linear(channels, classes, bias),
    }


class Residual(nn.Module):
    def __init__(self, branch: list[nn.Module], projection: nn.Module) -> None:
        super().__init__()
        self.branch = nn.ModuleList(map(normed, branch))
        self.projection = projection

    def forward(self, x: Tensor) -> Tensor:
        y = self.branch[0](x)
        for layer in self.branch[1:]:
            y = layer(y.relu_())
        return (y + self.projection(x)).relu_()


class DenseLayer(nn.Sequential):
    def forward(self, x: Tensor) -> Tensor:
        return torch.cat([x, super().forward(x)], 1)


class DenseNet(nn.Module):
    def __init__(self, stages: list[Json], has_bottlenecks: bool, channels: int, classes: int) -> None:
        super().__init__()
        self.stem = conv(channels, stages[0]["width"], 3)
        self.blocks, self.transitions = nn.ModuleList(), nn.ModuleList()
        for stage in stages:
            if self.blocks:
                self.transitions.append(activated(conv(channels, stage["width"], 1)))
            channels, growth, block = stage["width"], stage["growth"], nn.Sequential()
            for _ in range(stage["layers"]):
                convs = [conv(channels, 4 * growth, 1)] if has_bottlenecks else []
                convs.append(conv(4 * growth if has_bottlenecks else channels, growth, stage["kernel"]))
                block.append(DenseLayer(*map(activated, convs)))
                channels += growth
            self.blocks.append(block)
        self.norm, self.head = nn.BatchNorm2d(channels), nn.Linear(channels, classes)

    def forward(self, x: Tensor) -> Tensor:
        x = self.blocks[0](self.stem(x))
        for transition, block in zip(self.transitions, self.blocks[1:], strict=True):
            x = block(nn.functional.avg_pool2d(transition(x), 2))
        return self.head(self.norm(x).relu_().mean((2, 3)))


def residual(model: Json, channels: int, classes: int) -> nn.Module:
    is_resnet, width = model["family"] == "resnet", model["width"]
    stem = conv(channels, width if is_resnet else width // 2, 3, bias=is_resnet)
    channels, blocks = stem.out_channels, nn.Sequential()
    for inner in [width, 2 * width, 4 * width]:
        for block in range(model["depth"] // (6 if is_resnet else 9)):
            stride = 2 if block == 0 and inner > width else 1
            if is_resnet:
                branch = [conv(channels, inner, 3, stride, bias=True), conv(inner, inner, 3, bias=True)]
            else:
                branch = [
                    conv(channels, inner, 1),
                    conv(inner, inner, 3, stride, 8),
                    conv(inner, 2 * inner, 1),
                ]
            outputs, projection = branch[-1].out_channels, nn.Identity()
            if stride > 1 or outputs != channels:
                projection = conv(channels, outputs, 1, stride, bias=is_resnet)
                projection = projection if is_resnet else normed(projection)
            blocks.append(Residual(branch, projection))
            channels = outputs
    return named(
        stem=normed(stem), relu=nn.ReLU(inplace=True), blocks=blocks, **head(channels, classes, is_resnet)
    )


def stack(layers: list[Json], shape: tuple[int, int, int], classes: int) -> nn.Module:
    modules: dict[str, nn.Module] = {}
    x, counts = torch.zeros(2, *shape), Counter[str]()

    def add(name: str, module: nn.Module) -> None:
        nonlocal x
        counts[name] += 1
        modules[name if name == "head" else f"{name}{counts[name]}"] = module
        x = module.eval()(x)

    for layer in [*layers, {"type": "head", "units": classes}]:
        given = {key: value for key, value in layer.items() if value is not None}
        kind, bias, size = given["type"], given.get("bias", True), given.get("size", 2)
        if kind == "conv":
            kernel = given.get("kernel", 3)
            stride, padding, groups = (
                given.get("stride", 1),
                given.get("padding", kernel // 2),
                given.get("groups", 1),
            )
            add(
                kind,
                nn.Conv2d(x.shape[1], given["channels"], kernel, stride, padding, groups=groups, bias=bias),
            )
        elif kind in ("dense", "head"):
            add("flatten", nn.Flatten())
            add(kind, nn.Linear(x.shape[1], given["units"], bias))
        elif kind == "batch-norm":
            add("norm", (nn.BatchNorm2d if x.dim() == 4 else nn.BatchNorm1d)(x.shape[1]))
        elif kind in ("max-pool", "average-pool"):
            add(
                "pool",
                (nn.MaxPool2d if kind == "max-pool" else nn.AvgPool2d)(size, given.get("stride", size)),
            )
        elif kind == "global-pool":
            add("pool", nn.AdaptiveAvgPool2d(1))
        else:
            add(kind, nn.Dropout(given["rate"]) if kind == "dropout" else nn.ReLU(inplace=True))
    return named(**modules).train()


def build(model: Json, shape: tuple[int, int, int], classes: int) -> nn.Module:
    """The network of a model file, for samples of (channels, height, width). A vector is (features, 1, 1)."""
    match model["family"]:
        case "compact":
            relu, dense = {"type": "relu"}, {"type": "dense", "units": 128}
            front: list[Json] = [
                {"type": "conv", "channels": model["width"], "padding": 0},
                relu,
                {"type": "max-pool"},
            ]
            back: list[Json] = [dense, relu, dense, relu, {"type": "dropout", "rate": 0.2}]
            return stack(back if min(shape[1:]) < 4 else front + back, shape, classes)
        case "stack":
            return stack(model["layers"], shape, classes)
        case "densenet":
            layers, growth = (model["depth"] - 4) // 3, model["growth"]
            widths = [(2 + block * layers) * growth for block in range(model["blocks"])]
            stages = [{"width": width, "layers": layers, "growth": growth, "kernel": 3} for width in widths]
            return DenseNet(stages, False, shape[0], classes)
        case "densenet-bc":
            return DenseNet(model["stages"], True, shape[0], classes)
    return residual(model, shape[0], classes)


def load(run: Path) -> nn.Module:
    """The trained network of a run folder, in evaluation mode."""
    model = json.loads((run / "model.json").read_text(encoding="utf-8"))
    channels, height, width = (model["input"]["shape"][key] for key in ("channels", "height", "width"))
    shape = (width, 1, 1) if height == channels == 1 else (channels, height, width)
    network = build(model, shape, len(model["classes"]))
    network.load_state_dict(load_file(run / "model.safetensors"))
    return network.eval()
