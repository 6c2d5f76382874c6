"""The cases of `benches/resident/selection.rs` in PyTorch, on resident data. Arguments: images, labels, device, out.

Each stage of the selection is written in more than one way, each way is timed eager and compiled, and the
fastest ones are chained. Prints a line of JSON for each case, and saves the kept indices.
"""

import json
import statistics
import sys
import time
from collections.abc import Callable
from functools import partial

import numpy as np
import torch
from torch import Tensor

SHARE = 0.3

Stage = Callable[..., Tensor]


def seconds(work: Callable[[], object], device: torch.device) -> float:
    """The median of seven batches of repeats, with one wait for each batch, as on our side."""

    def batch(repeats: int) -> float:
        start = time.perf_counter()
        for _ in range(repeats):
            work()
        if device.type == "cuda":
            torch.cuda.synchronize()
        return (time.perf_counter() - start) / repeats

    batch(2)
    repeats = min(max(int(0.03 / batch(1)), 1), 200)
    return statistics.median(batch(repeats) for _ in range(7))


def report(name: str, time_taken: float, way: str) -> None:
    print(json.dumps({"name": name, "seconds": time_taken, "way": way}), flush=True)


def fastest(name: str, ways: list[Stage], *inputs: Tensor) -> Stage:
    candidates = {way.__name__: way for way in ways}
    candidates |= {f"compiled {way.__name__}": torch.compile(way, dynamic=False) for way in ways}
    # torch.compile has been seen to get a softmax of 8-bit pixels wrong. Such a way does not count.
    expected = ways[0](*inputs)
    times = {
        label: seconds(partial(way, *inputs), expected.device)
        for label, way in candidates.items()
        if torch.allclose(way(*inputs), expected)
    }
    best = min(times, key=times.__getitem__)
    report(name, times[best], best)
    return candidates[best]


def selection(images: Tensor, labels: Tensor) -> Tensor:
    # All that follows from the class counts is prepared before the clock starts, as on our side.
    device, counts = images.device, labels.bincount()
    classes, starts = torch.arange(len(counts), device=device), counts.cumsum(0) - counts
    place_in_class = torch.arange(len(labels), device=device) - starts.repeat_interleave(counts)
    kept_places = (place_in_class < (SHARE * counts).round().repeat_interleave(counts)).nonzero().flatten()

    def index_add(images: Tensor, labels: Tensor) -> Tensor:
        sums = torch.zeros(len(counts), images.shape[1], device=device)
        return sums.index_add_(0, labels, images.float()) / (255 * counts[:, None])

    def one_hot_product(images: Tensor, labels: Tensor) -> Tensor:
        return (classes[:, None] == labels).float() @ images.float() / (255 * counts[:, None])

    def softmax(images: Tensor, labels: Tensor, pivots: Tensor) -> Tensor:
        return ((images / 255).softmax(1) * pivots[labels]).sum(1)

    def plain_exp(images: Tensor, labels: Tensor, pivots: Tensor) -> Tensor:
        weights = (images * (1 / 255)).exp_()
        return (weights * pivots[labels]).sum(1) / weights.sum(1)

    def one_sort(products: Tensor, labels: Tensor) -> Tensor:
        # Floats that are not negative have the order of their bits.
        return ((labels << 32) + products.view(torch.int32)).argsort(stable=True)[kept_places]

    def two_sorts(products: Tensor, labels: Tensor) -> Tensor:
        order = products.argsort(stable=True)
        return order[labels[order].byte().argsort(stable=True)[kept_places]]

    average = fastest("pivots", [index_add, one_hot_product], images, labels)
    score = fastest("score", [softmax, plain_exp], images, labels, average(images, labels))
    choose = fastest("choose", [one_sort, two_sorts], score(images, labels, average(images, labels)), labels)

    def whole() -> Tensor:
        return choose(score(images, labels, average(images, labels)), labels)

    report("select centmax", seconds(whole, device), "the fastest of each stage")
    return whole()


def pairs(size: str, keys: Tensor, keeps: dict[str, int]) -> None:
    sort = partial(torch.sort, keys, descending=True, stable=True)
    report(f"sort {size}", seconds(sort, keys.device), "torch.sort")
    for label, keep in keeps.items():
        top = partial(torch.topk, keys, keep, sorted=False)
        report(f"top {label} of {size}", seconds(top, keys.device), "torch.topk, unsorted")


def main(images_path: str, labels_path: str, device: str, out: str) -> None:
    # TF32 holds 8-bit pixels exactly, and their sums are the only matrix product here.
    torch.set_float32_matmul_precision("high")
    labels = torch.from_numpy(np.fromfile(labels_path, np.uint8, offset=8)).to(device).long()
    images = torch.from_numpy(np.fromfile(images_path, np.uint8, offset=16)).to(device).view(len(labels), -1)
    np.save(out, np.sort(selection(images, labels).cpu().numpy()))

    torch.manual_seed(0)
    pairs("2^24", torch.rand(1 << 24, device=device), {"1,000": 1000, "30%": 5_033_165})
    pairs("100,000 segments of 160", torch.rand(100_000, 160, device=device), {"48": 48})


if __name__ == "__main__":
    main(*sys.argv[1:])
