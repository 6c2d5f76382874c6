"""Writes tests/fixtures: what PyTorch computes in float64 for small networks, optimisers and schedules."""

import json
from collections.abc import Callable
from pathlib import Path

import torch
from safetensors.torch import save_file
from torch import nn, optim
from torch.optim import lr_scheduler
from torch_models import Json, build

FIXTURES = Path(__file__).parents[2] / "tests" / "fixtures"
BATCH, CLASSES, STEPS = 5, 3, 40

STAGES = [
    {"width": 8, "layers": 2, "growth": 4, "kernel": 5},
    {"width": 6, "layers": 1, "growth": 2, "kernel": 3},
]
LAYERS = [
    {"type": "conv", "channels": 6, "kernel": 4, "stride": 2, "groups": 3},
    {"type": "batch-norm"},
    {"type": "relu"},
    {"type": "average-pool", "size": 3, "stride": 1},
    {"type": "dense", "units": 7, "bias": False},
    {"type": "batch-norm"},
]
MODELS: list[tuple[Json, tuple[int, int, int]]] = [
    ({"family": "compact", "width": 3}, (1, 7, 6)),
    ({"family": "resnet", "depth": 14, "width": 3}, (3, 9, 7)),
    ({"family": "densenet", "depth": 10, "growth": 4, "blocks": 3}, (3, 9, 8)),
    ({"family": "resnext", "depth": 11, "width": 8}, (1, 8, 8)),
    ({"family": "densenet-bc", "stages": STAGES}, (3, 6, 7)),
    ({"family": "stack", "layers": LAYERS}, (3, 9, 9)),
]


def write_network(model: Json, shape: tuple[int, int, int]) -> None:
    """The weights and the batch, the probabilities of inference, and all that one training pass gives."""
    network = build(model, shape, CLASSES)
    for module in network.modules():
        if isinstance(module, nn.BatchNorm1d | nn.BatchNorm2d):
            for tensor in (module.weight, module.bias, module.running_mean, module.running_var):
                tensor.data += 0.5 * torch.rand(tensor.shape)
        elif isinstance(module, nn.Dropout):
            module.p = 0.0
    images, labels = torch.rand(BATCH, *shape), torch.arange(BATCH) % CLASSES
    tensors = {name: tensor.clone() for name, tensor in network.state_dict().items()}
    tensors["batch.images"] = images.permute(0, 2, 3, 1)

    network, images = network.double(), images.double()
    tensors["batch.probabilities"] = network.eval()(images).softmax(1)
    losses = nn.functional.cross_entropy(network.train()(images), labels, reduction="none")
    losses.mean().backward()
    tensors["batch.losses"] = losses
    tensors |= {f"gradient.{name}": parameter.grad for name, parameter in network.named_parameters()}
    tensors |= {f"after.{name}": buffer for name, buffer in network.named_buffers() if "running" in name}
    floats = {name: tensor.detach().float().contiguous() for name, tensor in tensors.items()}
    save_file(floats, FIXTURES / f"{model['family']}.safetensors", {"model": json.dumps(model)})


def optimized(
    make: Callable[[list[torch.Tensor]], optim.Optimizer], start: list[float], gradients: list[list[float]]
) -> list[float]:
    weights = torch.tensor(start, dtype=torch.float64, requires_grad=True)
    optimizer = make([weights])
    for gradient in gradients:
        weights.grad = torch.tensor(gradient, dtype=torch.float64)
        optimizer.step()
    return [float(weight) for weight in weights.detach()]


def rates(make: Callable[[optim.Optimizer], lr_scheduler.LRScheduler]) -> list[float]:
    optimizer = optim.SGD([torch.zeros(1, requires_grad=True)], lr=1.0)
    schedule, seen = make(optimizer), []
    for _ in range(STEPS):
        seen.append(schedule.get_last_lr()[0])
        optimizer.step()
        schedule.step()
    return seen


def warm_cosine(optimizer: optim.Optimizer) -> lr_scheduler.LRScheduler:
    parts = [
        lr_scheduler.LinearLR(optimizer, 1 / 4, 1.0, 3),
        lr_scheduler.CosineAnnealingLR(optimizer, STEPS - 4),
    ]
    return lr_scheduler.SequentialLR(optimizer, parts, [4])


def write_optimizers() -> None:
    start = torch.randn(6).tolist()
    gradients = (torch.randn(5, 6) * torch.tensor([1, 1, 10, 1e-3, 1e-7, 0])).tolist()
    optimizers: dict[str, Callable[[list[torch.Tensor]], optim.Optimizer]] = {
        "sgd": lambda weights: optim.SGD(weights, 0.05, 0.8, weight_decay=0.1),
        "nesterov": lambda weights: optim.SGD(weights, 0.05, 0.8, weight_decay=0.1, nesterov=True),
        "adam": lambda weights: optim.Adam(weights, 0.05, (0.8, 0.999), weight_decay=0.1),
        "adamw": lambda weights: optim.AdamW(weights, 0.05, (0.8, 0.999), weight_decay=0.1),
    }
    schedules = {
        "constant": rates(lambda optimizer: lr_scheduler.ConstantLR(optimizer, 1.0)),
        "step": rates(lambda optimizer: lr_scheduler.MultiStepLR(optimizer, [20, 30])),
        "cosine": rates(warm_cosine),
        "one-cycle": rates(
            lambda optimizer: lr_scheduler.OneCycleLR(optimizer, 1.0, STEPS, cycle_momentum=False)
        ),
        "cyclical": rates(
            lambda optimizer: lr_scheduler.CyclicLR(optimizer, 0.1, 1.0, 5, cycle_momentum=False)
        ),
    }
    results = {name: optimized(make, start, gradients) for name, make in optimizers.items()}
    fixture = {"start": start, "gradients": gradients, "optimizers": results, "schedules": schedules}
    (FIXTURES / "optimizers.json").write_text(json.dumps(fixture) + "\n")


def main() -> None:
    torch.manual_seed(0)
    for model, shape in MODELS:
        write_network(model, shape)
    write_optimizers()


if __name__ == "__main__":
    main()
