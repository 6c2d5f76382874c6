"""Times a training step beside Burn and PyTorch in one run, or compares their accuracy, and prints a table."""

import argparse
import json
import shutil
import statistics
import sys
from pathlib import Path
from typing import Any

import numpy as np
from compare import PEERS, ROOT, built, json_lines, parser_for, run

Json = dict[str, Any]

WORK = ROOT / "target" / "training"
RUN = WORK / "run"
BATCH = 128
SHAPES = {"compact": (28, 28), "resnet-20": (32, 32, 3), "densenet-40": (32, 32, 3)}
# The steps that take a few seconds.
SOFTWARE_STEPS = {"compact": 300, "resnet-20": 8}
METHODS = {
    "plain": [],
    "melter": ["--schedule", "melter"],
    "mcce, all augmentations": ["--loss", "mcce", "--augment", "negative,crop,flip,erase,mixup,noise"],
}
GPU_STEPS = {"compact": 5000, "resnet-20": 400, "densenet-40": 100}


def train(binary: Path, *options: str | Path | int) -> Json:
    shutil.rmtree(RUN, ignore_errors=True)
    summary = run([binary, "train", *map(str, options), "--out", RUN, "--json"])
    (RUN / "summary.json").write_text(summary)
    parsed: Json = json.loads(summary)
    return parsed


def torch_peer(device: str, *options: str | Path) -> list[Json]:
    return json_lines([sys.executable, PEERS / "torch_training.py", RUN, device, *options])


def random_data(model: str) -> Path:
    path, random = WORK / f"{model}.npz", np.random.default_rng(0)
    images = random.integers(256, size=(400 * BATCH, *SHAPES[model]), dtype=np.uint8)
    np.savez(path, images=images, labels=random.integers(10, size=len(images)))
    return path


def one_round(binary: Path, model: str, data: Path, steps: int, args: argparse.Namespace) -> list[Json]:
    """Ours comes first. Its step also shuffles and gathers the batch, which the peers are given ready."""
    ours = train(binary, data, "--model", model, "--steps", steps, "--validation", 0)
    seconds = BATCH / ours["samples_per_second"]
    results = [{"peer": f"gpu-entsel on {ours['device']}", "seconds": seconds, "bytes": ours["device_bytes"]}]
    if args.torch:
        ways = ["eager", "CUDA graphs", "torch.compile"] if args.torch == "cuda" else ["eager"]
        results += torch_peer(args.torch, "--ways", *ways)
    for burn in args.burn if model in SOFTWARE_STEPS else []:
        (result,) = json_lines([burn.resolve(), model, str(BATCH), str(max(steps // 15, 2))])
        first, last = result["losses"]
        results.append({"peer": burn.name + ("" if last < first else ", whose loss does not fall"), **result})
    return results


def usual_steps(binary: Path) -> dict[str, int]:
    is_software = json.loads(run([binary, "devices", "--json"]))["devices"][0]["kind"] == "software"
    return SOFTWARE_STEPS if is_software else GPU_STEPS


def methods(binary: Path, args: argparse.Namespace) -> None:
    """Random pixels have more entropy than any kernels, so MCCE does all of its work."""
    print("| model | with | step | over plain |\n" + "| --- " * 4 + "|")
    for model, steps in usual_steps(binary).items():
        usual: list[str | Path | int] = [random_data(model), "--model", model, "--steps", steps]
        usual += ["--validation", 0, "--optimizer", "nesterov", "--lr", "0.01"]
        rounds = [[train(binary, *usual, *own) for own in METHODS.values()] for _ in range(args.rounds)]
        # Other work on the machine only ever adds time.
        best = [BATCH / max(one["samples_per_second"] for one in own) for own in zip(*rounds, strict=True)]
        for name, seconds in zip(METHODS, best, strict=True):
            print(f"| {model} | {name} | {seconds * 1e3:.3f} ms | {seconds / best[0] - 1:+.1%} |", flush=True)


def speed(binary: Path, args: argparse.Namespace) -> None:
    print("| model | trained by | step | over ours | memory |\n" + "| --- " * 5 + "|")
    for model, steps in usual_steps(binary).items():
        data = random_data(model)
        rounds = [one_round(binary, model, data, steps, args) for _ in range(args.rounds)]
        medians = [
            statistics.median(result["seconds"] for result in peer) for peer in zip(*rounds, strict=True)
        ]
        for result, seconds in zip(rounds[0], medians, strict=True):
            memory = f"{result['bytes'] / 2**20:.0f} MiB" if result.get("bytes") else ""
            print(
                f"| {model} | {result['peer']} | {seconds * 1e3:.3f} ms | {seconds / medians[0]:.2f}× | {memory} |"
            )


def accuracy(binary: Path, args: argparse.Namespace) -> None:
    data = args.images.parent
    print("| model | seed | ours | PyTorch | our weights in PyTorch |\n" + "| --- " * 5 + "|")
    for model in args.accuracy:
        for seed in range(args.rounds):
            ours = train(binary, data, "--model", model, "--steps", 1500, "--seed", seed)
            run([binary, "predict", RUN, data, "--out", RUN / "predictions.csv"])
            (theirs,) = torch_peer(args.torch or "cpu", "--repeat-on", data)
            loaded = (
                f"{theirs['differing']} predictions differ, confidences by {theirs['confidence_error']:.0e}"
            )
            print(
                f"| {model} | {seed} | {ours['test_accuracy']:.2%} | {theirs['accuracy']:.2%} | {loaded} |",
                flush=True,
            )


def main() -> None:
    parser = parser_for(__doc__, rounds=3)
    parser.add_argument(
        "--burn", type=Path, action="append", default=[], help="a release build of peers/burn"
    )
    parser.add_argument(
        "--accuracy", nargs="+", metavar="MODEL", help="train these, with a seed for each round"
    )
    parser.add_argument("--methods", action="store_true", help="time MELTER, MCCE and augmentation")
    args = parser.parse_args()
    WORK.mkdir(parents=True, exist_ok=True)
    binary, _ = built(args.built)
    (accuracy if args.accuracy else methods if args.methods else speed)(binary, args)


if __name__ == "__main__":
    main()
