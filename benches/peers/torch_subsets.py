"""Trains resnet-8 in PyTorch on subsets of Fashion-MNIST, with train's default recipe at 1,500 steps."""

import argparse
from pathlib import Path

import numpy as np
import torch
from torch_models import build
from torch_training import fit, probabilities, read_split

DATA = Path("/usr/share/datasets/fashion-mnist")
MODEL = {"family": "resnet", "depth": 8, "width": 16}
RECIPE = {
    "optimizer": "nesterov",
    "lr": 0.1,
    "momentum": 0.9,
    "weight_decay": 5e-4,
    "steps": 1500,
    "batch": 128,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("subsets", nargs="+", type=Path, help="a .npy from select for each seed, from 0")
    torch.set_flush_denormal(True)
    (images, labels), (test_images, test_labels) = (
        read_split(DATA, split, "cpu") for split in ("train", "t10k")
    )
    for seed, subset in enumerate(parser.parse_args().subsets):
        torch.manual_seed(seed)
        network, kept = build(MODEL, (1, 28, 28), 10).to(memory_format=torch.channels_last), np.load(subset)
        fit(network, RECIPE, images[kept], labels[kept])
        is_right = probabilities(network, test_images).argmax(1) == test_labels
        print(f"{subset}: {100 * is_right.float().mean():.2f}%", flush=True)


if __name__ == "__main__":
    main()
