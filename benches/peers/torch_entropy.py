"""Local entropy of resident images in PyTorch, by each way that could be the fastest. Prints JSON lines."""

import argparse
import json
from collections.abc import Callable
from functools import partial, reduce
from itertools import product
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional
from torch_resident import seconds

# A way takes planes that are padded with -1, and gives Σ c · log₂ c over each disk's counts.
Way = Callable[[Tensor, int], Tensor]


def offsets(radius: int) -> list[tuple[int, int]]:
    span = range(-radius, radius + 1)
    return [(dy + radius, dx + radius) for dy in span for dx in span if dx * dx + dy * dy <= radius * radius]


def taps(padded: Tensor, radius: int) -> list[Tensor]:
    height, width = padded.shape[1] - 2 * radius, padded.shape[2] - 2 * radius
    return [padded[:, y : y + height, x : x + width] for y, x in offsets(radius)]


def disk(radius: int, like: Tensor) -> Tensor:
    span = torch.arange(-radius, radius + 1, device=like.device)
    return (span[:, None] ** 2 + span**2 <= radius**2).to(like.dtype)[None, None]


def by_pairs(padded: Tensor, radius: int) -> Tensor:
    """Compares each tap with each other one. Compiled, this is one fused kernel."""
    shifted = taps(padded, radius)
    counts = [sum((other == tap).float() for other in shifted) for tap in shifted]
    factors = [torch.where(tap >= 0, count, 1.0) for tap, count in zip(shifted, counts, strict=True)]
    return reduce(torch.mul, factors).log2()


def by_broadcast(padded: Tensor, radius: int) -> Tensor:
    """The same comparisons as one reduction, for disks too large to write out."""
    stack = torch.stack(taps(padded, radius), -1)
    counts = (stack[..., None] == stack[..., None, :]).sum(-1, dtype=torch.int16)
    return torch.where(stack >= 0, counts.float().log2(), 0.0).sum(-1)


def by_scatter(padded: Tensor, radius: int) -> Tensor:
    """A histogram for each pixel."""
    stack = torch.stack(taps(padded, radius), -1).long() + 1
    counts = torch.zeros(*stack.shape[:-1], 257, device=padded.device)
    counts = counts.scatter_add(-1, stack, counts.new_ones(1).expand(stack.shape))[..., 1:]
    return (counts * counts.clamp(min=1).log2()).sum(-1)


def one_hot(padded: Tensor) -> Tensor:
    return padded[..., None] == torch.arange(256, device=padded.device, dtype=padded.dtype)


def by_convolution(padded: Tensor, radius: int) -> Tensor:
    """A plane for each level, convolved with the disk. Half precision counts exactly up to 2,048."""
    planes = one_hot(padded).permute(0, 3, 1, 2).to(torch.half if padded.is_cuda else torch.float)
    counts = (
        functional.conv2d(planes, disk(radius, planes).expand(256, -1, -1, -1), groups=256).float().round()
    )
    return (counts * counts.clamp(min=1).log2()).sum(1)


def by_prefix_sums(padded: Tensor, radius: int) -> Tensor:
    """Running counts along each line, so that a disk costs two reads a line and a level."""
    height, width = padded.shape[1] - 2 * radius, padded.shape[2] - 2 * radius
    running = functional.pad(one_hot(padded).cumsum(2, dtype=torch.int16), (0, 0, 1, 0))
    counts = torch.zeros_like(running[:, :height, :width])
    for y in range(2 * radius + 1):
        arc = int((radius**2 - (y - radius) ** 2) ** 0.5)
        lines = running[:, y : y + height]
        counts = (
            counts + lines[:, :, radius + arc + 1 :][:, :, :width] - lines[:, :, radius - arc :][:, :, :width]
        )
    return (counts * counts.float().clamp(min=1).log2()).sum(-1)


def ways(radius: int) -> dict[Way, int]:
    """Each with the elements that it holds for one pixel."""
    pixels = len(offsets(radius))
    found: dict[Way, int] = {by_scatter: 257 + 2 * pixels, by_convolution: 512, by_prefix_sums: 512}
    if pixels <= 81:
        found[by_broadcast] = pixels * pixels // 2
    if pixels <= 13:
        found[by_pairs] = pixels
    return found


def entropy_sums(way: Way, radius: int, planes: Tensor, pixels: Tensor, above: int, below: int) -> Tensor:
    """Lines that the image lacks above and below are padded in here, where the compiler can fuse that."""
    padded = functional.pad(planes.short(), (radius, radius, above, below), value=-1)
    return (pixels.log2() - way(padded, radius) / pixels).sum((1, 2))


def mean_entropy(
    sums: Callable[..., Tensor], radius: int, planes: Tensor, pixels: Tensor, most_pixels: int
) -> Tensor:
    """In pieces that fit the device: some planes, or some lines of one."""
    count, height, width = planes.shape
    some_planes = max(most_pixels // (height * width), 1)
    some_lines = min(max(most_pixels // width, 1), height)
    pieces = []
    for first, top in product(range(0, count, some_planes), range(0, height, some_lines)):
        start, end = top - radius, min(top + some_lines, height) + radius
        piece = planes[first : first + some_planes, max(start, 0) : end]
        pieces.append(sums(piece, pixels[top : top + some_lines], max(-start, 0), max(end - height, 0)))
    return torch.cat(pieces).double().sum() / planes.numel()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("images", type=Path, help="IDX of N × H × W × C bytes")
    parser.add_argument("device", type=torch.device)
    parser.add_argument("radii", type=int, nargs="+")
    args = parser.parse_args()
    torch.backends.cudnn.benchmark = True
    sizes = np.fromfile(args.images, ">u4", 5)[1:]
    images = torch.from_numpy(np.fromfile(args.images, np.uint8, offset=20).reshape(sizes)).to(args.device)
    planes = images.permute(0, 3, 1, 2).flatten(0, 1).contiguous()
    most_elements = 1 << (31 if planes.is_cuda else 26)
    tuning = "max-autotune-no-cudagraphs" if planes.is_cuda else "default"

    for radius in args.radii:
        inside = torch.ones(1, 1, *planes.shape[1:], device=args.device)
        pixels = functional.conv2d(inside, disk(radius, inside), padding=radius)[0, 0].round()
        for way, elements in ways(radius).items():
            torch.compiler.reset()
            eager = partial(entropy_sums, way, radius)
            for mode, sums in [
                ("eager", eager),
                ("compiled", torch.compile(eager, dynamic=False, mode=tuning)),
            ]:
                work = partial(mean_entropy, sums, radius, planes, pixels, most_elements // elements)
                name = f"{args.images.stem}, r = {radius}"
                result: dict[str, object] = {"name": name, "way": f"{way.__name__}, {mode}"}
                try:
                    result |= {"mean": work().item(), "seconds": seconds(work, args.device)}
                except RuntimeError as error:
                    result["error"] = str(error)
                print(json.dumps(result), flush=True)


if __name__ == "__main__":
    main()
