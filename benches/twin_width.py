"""Trains a run's kernels on MCCE's term alone, with twins of several widths, and prints the exact entropy."""

import argparse
from pathlib import Path

import torch
from safetensors.torch import load_file

IMAGE_ENTROPY = 2.08
WIDTHS = [0.25, 0.5, 0.75, 1, 1.5, 2, 4, 8]
STEPS = [10, 100, 600]


def levels_of(weights: torch.Tensor) -> torch.Tensor:
    lowest, highest = weights.detach().aminmax()
    return (255 * (weights - lowest) / (highest - lowest)).flatten(0, 1).flatten(1)


def entropy(layers: list[torch.Tensor], width: float | None) -> torch.Tensor:
    """The twin's, or without a width the exact one."""
    means = []
    for weights in layers:
        places = torch.cartesian_prod(*[torch.arange(weights.shape[-1])] * 2).float()
        disks = (torch.cdist(places, places, p=1) <= 1).float()
        levels = levels_of(weights) if width else levels_of(weights).round()
        apart = levels[:, :, None] - levels[:, None, :]
        likeness = (-(apart / width).square().clamp(max=80) / 2).exp() if width else (apart == 0).float()
        shares = (likeness @ disks / disks.sum(0)).clamp(min=1e-9)
        means.append((-(shares.log2() * disks).sum(1) / disks.sum(0)).mean(1))
    return torch.cat(means).mean()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("run", type=Path, help="a folder that `train` wrote")
    tensors = load_file(parser.parse_args().run / "model.safetensors").values()
    start = [tensor for tensor in tensors if tensor.dim() == 4 and tensor.shape[-1] > 1]
    print(f"The run ended with {entropy(start, None):.6f} bits.\n")
    print(f"| width | after {' | '.join(map(str, STEPS))} steps | weights moved by |\n" + "| --- " * 5 + "|")
    for width in WIDTHS:
        layers = [weights.clone().requires_grad_() for weights in start]
        optimizer, cells = torch.optim.SGD(layers, lr=0.1, momentum=0.9, nesterov=True), []
        for step in range(1, STEPS[-1] + 1):
            optimizer.zero_grad()
            (1 - entropy(layers, width) / IMAGE_ENTROPY).backward()
            optimizer.step()
            if step in STEPS:
                cells.append(f"{entropy(layers, None):.4f}")
        before, after = (torch.cat([weights.flatten() for weights in own]) for own in (start, layers))
        print(
            f"| {width} | {' | '.join(cells)} | {(after - before).norm() / before.norm():.1%} |", flush=True
        )


if __name__ == "__main__":
    main()
