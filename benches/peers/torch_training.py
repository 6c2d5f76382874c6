"""Trains gpu-entsel's networks in PyTorch: times a step in each usual way, or repeats a run's recipe."""

import argparse
import gzip
import json
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn, optim
from torch_models import Json, build, load

Step = Callable[[], None]


def optimizer_for(network: nn.Module, recipe: Json, is_captured: bool = False) -> optim.Optimizer:
    rate, decay = recipe["lr"], recipe["weight_decay"]
    if recipe["optimizer"] == "adam":
        return optim.Adam(network.parameters(), rate, weight_decay=decay, fused=True, capturable=is_captured)
    return optim.SGD(
        network.parameters(), rate, recipe["momentum"], weight_decay=decay, nesterov=True, fused=True
    )


def captured(step: Step) -> Step:
    """The whole step as one CUDA graph. Capture needs its memory to have been used on a side stream."""
    side, graph = torch.cuda.Stream(), torch.cuda.CUDAGraph()
    side.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(side):
        for _ in range(3):
            step()
    torch.cuda.current_stream().wait_stream(side)
    with torch.cuda.graph(graph):
        step()

    def replay(_owner_of_the_tensors: Step = step) -> None:
        graph.replay()

    return replay


def make_step(
    network: nn.Module, shape: tuple[int, int, int], recipe: Json, way: str, layout: str, device: str
) -> Step:
    memory_format = torch.channels_last if layout == "channels last" else torch.contiguous_format
    network = network.to(device, memory_format=memory_format)
    images = torch.rand(recipe["batch"], *shape).to(device, memory_format=memory_format)
    labels = torch.randint(10, (recipe["batch"],), device=device)
    optimizer = optimizer_for(network, recipe, way == "CUDA graphs")

    def loss() -> Tensor:
        return nn.functional.cross_entropy(network(images), labels)

    forward = torch.compile(loss, mode="reduce-overhead") if way == "torch.compile" else loss

    def step() -> None:
        optimizer.zero_grad()
        forward().backward()
        optimizer.step()

    return captured(step) if way == "CUDA graphs" else step


def time_steps(model: Json, recipe: Json, device: str, ways: list[str]) -> Iterator[Json]:
    shape = tuple(model["input"]["shape"][key] for key in ("channels", "height", "width"))
    is_cuda = device == "cuda"
    wait = torch.cuda.synchronize if is_cuda else lambda: None
    for way in ways:
        for layout in ["channels first", "channels last"]:
            step = make_step(build(model, shape, 10), shape, recipe, way, layout, device)
            for _ in range(5):
                step()
            if is_cuda:
                torch.cuda.reset_peak_memory_stats()
            wait()
            started = time.perf_counter()
            for _ in range(recipe["steps"]):
                step()
            wait()
            seconds = (time.perf_counter() - started) / recipe["steps"]
            # A replayed graph allocates nothing, so only eager's peak is its memory.
            peak = torch.cuda.max_memory_allocated() if is_cuda and way == "eager" else None
            yield {"peer": f"PyTorch {way}, {layout}", "seconds": seconds, "bytes": peak}
            del step


def read_split(folder: Path, split: str, device: str) -> tuple[Tensor, Tensor]:
    def read(name: str, header_bytes: int) -> Tensor:
        content = gzip.decompress((folder / f"{split}-{name}-ubyte.gz").read_bytes())
        return torch.tensor(np.frombuffer(content, np.uint8, offset=header_bytes), device=device)

    return read("images-idx3", 16).reshape(-1, 1, 28, 28) / 255, read("labels-idx1", 8).long()


@torch.no_grad()
def probabilities(network: nn.Module, images: Tensor) -> Tensor:
    return torch.cat([network.eval()(batch).softmax(1) for batch in images.split(250)]).cpu()


def fit(network: nn.Module, recipe: Json, images: Tensor, labels: Tensor) -> None:
    optimizer = optimizer_for(network, recipe)
    schedule = optim.lr_scheduler.OneCycleLR(optimizer, recipe["lr"], recipe["steps"], cycle_momentum=False)
    batches = list[Tensor]()
    while len(batches) < recipe["steps"]:
        batches += torch.randperm(len(images)).split(recipe["batch"])
    for batch in batches[: recipe["steps"]]:
        optimizer.zero_grad()
        nn.functional.cross_entropy(network(images[batch]), labels[batch]).backward()
        optimizer.step()
        schedule.step()


def repeat(run: Path, model: Json, recipe: Json, data: Path, device: str) -> Json:
    """Trains on as many samples with the same recipe, and compares the run's own weights with its predictions."""
    (images, labels), (test_images, test_labels) = (
        read_split(data, split, device) for split in ("train", "t10k")
    )
    torch.manual_seed(recipe["seed"])
    network = build(model, (1, 28, 28), 10).to(device, memory_format=torch.channels_last)
    kept = torch.randperm(len(images))[: recipe["samples"]]
    fit(network, recipe, images[kept], labels[kept])

    ours = np.loadtxt(run / "predictions.csv", delimiter=",", skiprows=1)
    confidence, predicted = probabilities(load(run), test_images.cpu()).max(1)
    return {
        "accuracy": (probabilities(network, test_images).argmax(1) == test_labels.cpu())
        .float()
        .mean()
        .item(),
        "differing": int((predicted.numpy() != ours[:, 2]).sum()),
        "confidence_error": float(np.abs(confidence.numpy() - ours[:, 3]).max()),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "run", type=Path, help="a run folder, with what `train --json` printed in summary.json"
    )
    parser.add_argument("device")
    parser.add_argument(
        "--ways", nargs="+", default=["eager"], choices=["eager", "CUDA graphs", "torch.compile"]
    )
    parser.add_argument("--repeat-on", type=Path, help="a folder like MNIST's")
    args = parser.parse_args()
    torch.backends.cudnn.benchmark = True
    torch.set_flush_denormal(True)
    model, recipe = (json.loads((args.run / name).read_text()) for name in ("model.json", "summary.json"))
    if args.repeat_on:
        print(json.dumps(repeat(args.run, model, recipe, args.repeat_on, args.device)))
    else:
        for result in time_steps(model, recipe, args.device, args.ways):
            print(json.dumps(result))


if __name__ == "__main__":
    main()
