"""Times gpu-entsel beside its peers in one run, checks that they agree, and prints Markdown tables."""

import argparse
import gzip
import json
import shlex
import statistics
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

ROOT = Path(__file__).resolve().parent.parent
PEERS = ROOT / "benches" / "peers"
WORK = ROOT / "target" / "compare"
IMAGES = WORK / "large-images-idx3-ubyte"
LABELS = WORK / "large-labels-idx1-ubyte"
OURS = WORK / "ours.npy"
THEIRS = WORK / "theirs.npy"

# The size of EMNIST's largest set.
SAMPLES = 814_255
CLASSES = 62
SHARE = "0.3"

Command = list[str | Path]


def read_gzipped(path: Path, header_bytes: int) -> NDArray[np.uint8]:
    return np.frombuffer(gzip.decompress(path.read_bytes()), np.uint8, offset=header_bytes)


def make_large_set(source: Path) -> None:
    """Shifted copies of real images, shuffled. Each shift takes the labels on to ten other classes."""
    images = read_gzipped(source, 16).reshape(-1, 28, 28)
    labels = read_gzipped(source.with_name(source.name.replace("images-idx3", "labels-idx1")), 8).astype(int)
    copies = range(-(-SAMPLES // len(images)))
    order = np.random.default_rng(0).permutation(SAMPLES)
    shifted = np.concatenate([np.roll(images, (copy % 4 - 2, copy // 4 - 2), (1, 2)) for copy in copies])
    classes = np.concatenate([(labels + 10 * copy) % CLASSES for copy in copies]).astype(np.uint8)
    WORK.mkdir(parents=True, exist_ok=True)
    IMAGES.write_bytes(np.array([0x803, SAMPLES, 28, 28], ">u4").tobytes() + shifted[order].tobytes())
    LABELS.write_bytes(np.array([0x801, SAMPLES], ">u4").tobytes() + classes[order].tobytes())


def run(command: Command) -> str:
    result = subprocess.run(command, capture_output=True, text=True, cwd=ROOT, check=False)
    if result.returncode != 0:
        sys.exit(f"{shlex.join(map(str, command))} failed:\n{result.stderr}")
    return result.stdout


def check_agreement(peer: str) -> None:
    # A peer rounds its quotas another way, and its scores differ in the last digit.
    differing = len(np.setxor1d(np.load(OURS), np.load(THEIRS)))
    if differing > 2 * CLASSES:
        sys.exit(f"{peer} chose {differing} samples differently")


def whole_process(binary: Path, numpy_peers: list[Path], rounds: int) -> None:
    select: Command = [binary, "select", IMAGES, "--keep", SHARE]
    commands: dict[str, Command] = {
        "centmax to .npy": [*select, "--method", "centmax", "--out", OURS],
        "centmax to .csv, with ranks": [*select, "--method", "centmax", "--out", WORK / "ours.csv"],
        "spread to .npy": [*select, "--method", "spread", "--out", WORK / "spread.npy"],
    }
    run(commands["centmax to .npy"])
    for peer in numpy_peers:
        commands[peer.name] = [sys.executable, peer, IMAGES, LABELS, SHARE, THEIRS]
        run(commands[peer.name])
        check_agreement(peer.name)

    # Taking turns spreads the machine's moods over all commands alike.
    times: dict[str, list[float]] = {name: [] for name in commands}
    for _ in range(rounds):
        for name, command in commands.items():
            start = time.perf_counter()
            run(command)
            times[name].append(time.perf_counter() - start)

    ours = statistics.median(times["centmax to .npy"])
    print(
        "| whole process | median | fastest | slowest | median against the first row |\n" + "| --- " * 5 + "|"
    )
    for name, taken in times.items():
        median = statistics.median(taken)
        print(f"| {name} | {median:.3f} s | {min(taken):.3f} s | {max(taken):.3f} s | {median / ours:.2f}× |")


def json_lines(command: Command) -> list[dict[str, Any]]:
    return [json.loads(line) for line in run(command).splitlines()]


def resident(bench: Command, torch_device: str | None) -> None:
    header, *cases = json_lines([*bench, IMAGES])
    peers = {}
    if torch_device:
        command: Command = [sys.executable, PEERS / "torch_resident.py", IMAGES, LABELS, torch_device, THEIRS]
        peers = {case["name"]: case for case in json_lines(command)}
        check_agreement("PyTorch")

    print("\n{name}, {backend}, {driver};".format(**header["device"]), header["profile"], "profile\n")
    print(
        "| resident | dispatches | MB moved | time | of copy bandwidth | PyTorch | ratio |\n"
        + "| --- " * 7
        + "|"
    )
    bandwidth = cases[0]["bytes"] / cases[0]["seconds"]
    for case in cases:
        cells = [
            case["name"],
            case["dispatches"],
            f"{case['bytes'] / 1e6:.0f}",
            f"{case['seconds'] * 1e3:.3f} ms",
        ]
        cells.append(f"{case['bytes'] / case['seconds'] / bandwidth:.0%}")
        if peer := peers.get(case["name"]):
            cells += [
                f"{peer['seconds'] * 1e3:.3f} ms, {peer['way']}",
                f"{peer['seconds'] / case['seconds']:.2f}×",
            ]
        else:
            cells += ["", ""]
        print("|", " | ".join(map(str, cells)), "|")


def parser_for(description: str | None, rounds: int) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    debian_images = Path("/usr/share/datasets/fashion-mnist/train-images-idx3-ubyte.gz")
    parser.add_argument("--images", type=Path, default=debian_images, help="gzipped IDX of 28×28 images")
    parser.add_argument("--rounds", type=int, default=rounds, help="runs of each whole process")
    parser.add_argument("--torch", metavar="DEVICE", help="also time PyTorch there, such as on cuda")
    parser.add_argument(
        "--built", type=Path, metavar="FOLDER", help="holds gpu-entsel and resident, ready built"
    )
    return parser


def built(folder: Path | None) -> tuple[Path, Command]:
    """The command, and the benchmark of resident data."""
    if folder:
        return folder.resolve() / "gpu-entsel", [folder.resolve() / "resident"]
    run(["cargo", "build", "--release", "--bins", "--benches"])
    return ROOT / "target/release/gpu-entsel", ["cargo", "bench", "-q", "--bench", "resident", "--"]


def main() -> None:
    parser = parser_for(__doc__, rounds=31)
    parser.add_argument("--peer", type=Path, action="append", default=[], help="another NumPy script to time")
    args = parser.parse_args()
    binary, bench = built(args.built)
    make_large_set(args.images)
    whole_process(binary, [*map(Path.resolve, args.peer), PEERS / "numpy_threads.py"], args.rounds)
    resident(bench, args.torch)


if __name__ == "__main__":
    main()
