"""Files as NumPy, Pillow, pandas and Arrow write and read them, against the built command."""

import csv
import io
import json
import os
import subprocess
from pathlib import Path

import numpy as np
import pytest

ROOT = Path(__file__).resolve().parents[2]
REFERENCE = Path(os.environ.get("GPU_ENTSEL_REFERENCE", ROOT.parent / "shared"))


class Command:
    def __init__(self, folder, name, *options):
        self.folder = folder
        self.words = [name, *options]
        self.exports = 0

    def run(self, *args):
        line = [ROOT / "target/release/gpu-entsel", *self.words, *map(str, args)]
        return subprocess.run(line, capture_output=True, text=True, cwd=self.folder, check=False, timeout=60)

    def ok(self, *args):
        result = self.run(*args)
        assert result.returncode == 0, result.stderr
        return result

    def json(self, *args):
        return json.loads(self.ok(*args, "--json").stdout)

    def rows(self, *args):
        return list(csv.DictReader(io.StringIO(self.ok(*args, "--out", "-").stdout)))

    def refuses(self, *args, saying):
        result = self.run(*args)
        assert result.returncode == 1, result.stdout + result.stderr
        assert saying in result.stderr

    def arrays(self, *args):
        """The samples as they were read, upright with their channels last, and their labels."""
        self.exports += 1
        target = self.folder / f"read-{self.exports}.npz"
        self.ok(*args, "--keep", "1", "--export", target)
        with np.load(target) as arrays:
            values = [arrays[key] for key in arrays]
        target.unlink()
        return values[0], values[1] if len(values) > 1 else None

    def agrees(self, *args, images, labels, divisor=255):
        """The scores are those of the definition, computed here in float64."""
        rows = self.rows(*args)
        assert [row["label"] for row in rows] == [str(label) for label in labels]
        x, labels = np.reshape(images, (len(images), -1)).astype(float) / divisor, np.asarray(labels)
        pivots = {label: x[labels == label].mean(0) for label in set(labels)}
        pivots = np.stack([pivots[label] for label in labels])
        weights = np.exp(x) / np.exp(x).sum(1, keepdims=True)
        scores = np.log(np.exp(pivots).sum(1)) - (weights * pivots).sum(1)
        np.testing.assert_allclose([float(row["score"]) for row in rows], scores, rtol=0, atol=5e-6)
        return rows


@pytest.fixture
def select(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    # These tests are about reading and writing, which a proxy would only slow down.
    return Command(tmp_path, "select", "--method", "spread")


@pytest.fixture
def inspect(select):
    return Command(select.folder, "inspect")


@pytest.fixture
def validation_set(select):
    return Command(select.folder, "validation-set")


@pytest.fixture(scope="session")
def data():
    assert (REFERENCE / "data").is_dir(), "GPU_ENTSEL_REFERENCE names the reference folder"
    return REFERENCE / "data"


@pytest.fixture(scope="session")
def digits(data):
    table = np.loadtxt(data / "csv/mnist_test.csv", np.uint8, delimiter=",", skiprows=1, max_rows=120)
    return table[:, 1:].reshape(-1, 28, 28), table[:, 0].astype(np.int64)


@pytest.fixture(scope="session")
def photos(data):
    records = np.fromfile(data / "cifar10/test_batch.bin", np.uint8).reshape(-1, 3073)
    return records[:, 1:].reshape(-1, 3, 32, 32).transpose(0, 2, 3, 1).copy(), records[:, 0].astype(np.int64)
