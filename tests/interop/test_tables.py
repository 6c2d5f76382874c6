import io
import os

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from PIL import Image


def frame(digits, names=None):
    images, labels = digits
    table = pd.DataFrame(images.reshape(len(images), -1), columns=names)
    return pd.concat([pd.Series(labels, name="label"), table], axis=1)


PIXELS = [f"pixel{index}" for index in range(784)]
WRITERS = {
    "with the index": lambda digits: frame(digits, PIXELS).to_csv("set.csv"),
    "numbers for names": lambda digits: frame(digits).to_csv("set.csv"),
    "no names at all": lambda digits: pd.DataFrame(frame(digits).to_numpy()).to_csv("set.csv"),
    "no header": lambda digits: frame(digits).to_csv("set.csv", header=False, index=False),
    "an index and no header": lambda digits: frame(digits).to_csv("set.csv", header=False),
    "the label last": lambda digits: np.savetxt("set.csv", np.roll(frame(digits), -1, 1), "%d", ","),
    "NumPy's defaults": lambda digits: np.savetxt("set.csv", frame(digits)),
    "German Excel": lambda digits: (
        frame(digits, PIXELS)
        .astype(float)
        .to_csv("set.csv", sep=";", decimal=",", encoding="utf-8-sig", lineterminator="\r\n", index=False)
    ),
    "UTF-16": lambda digits: frame(digits, PIXELS).to_csv("set.csv", sep="\t", encoding="utf-16"),
    "all in quotes": lambda digits: frame(digits, PIXELS).to_csv("set.csv", quoting=1),
    "gzipped": lambda digits: frame(digits, PIXELS).to_csv("set.csv", compression="gzip"),
    "shuffled ids": lambda digits: (
        frame(digits)
        .set_axis(np.random.default_rng(0).permutation(90_000)[:120])
        .to_csv("set.csv", header=False)
    ),
}


@pytest.mark.parametrize("writer", WRITERS)
def test_csv_as_it_is_written(select, digits, writer):
    WRITERS[writer](digits)
    select.agrees("set.csv", images=digits[0], labels=digits[1])
    rows = select.rows("set.csv", "--export", "kept.csv")
    kept = [row["selected"] == "1" for row in rows]
    images, labels = select.arrays("kept.csv")
    assert np.array_equal(images, digits[0][kept]) and np.array_equal(labels, digits[1][kept])


def test_the_public_files(select, data, photos):
    table = pd.read_csv(data / "csv/mnist_test.csv").to_numpy()
    select.agrees(data / "csv/mnist_test.csv", images=table[:, 1:], labels=table[:, 0])
    table = pd.read_parquet(data / "parquet/mnist_test.parquet").to_numpy()
    select.agrees(data / "parquet", images=table[:, 1:], labels=table[:, 0])
    select.agrees(data / "cifar10/test_batch.bin", images=photos[0], labels=photos[1])
    assert np.array_equal(select.arrays(data / "cifar10")[0], photos[0])


def png(pixels):
    file = io.BytesIO()
    Image.fromarray(pixels).save(file, "PNG")
    return file.getvalue()


COLUMNS = {
    "lists": lambda images: pa.array(images.reshape(len(images), -1).tolist()),
    "nested lists": lambda images: pa.array(images.tolist(), pa.large_list(pa.list_(pa.uint8()))),
    "floats": lambda images: pa.FixedSizeListArray.from_arrays(images.ravel().astype("f4"), 784),
    "tensors": pa.FixedShapeTensorArray.from_numpy_ndarray,
    "files": lambda images: pa.array([{"bytes": png(image), "path": None} for image in images]),
    "bare files": lambda images: pa.array(map(png, images), pa.large_binary()),
}


@pytest.mark.parametrize("column", COLUMNS)
def test_parquet_shards_and_their_export(select, digits, column):
    images, labels = digits
    table = pa.table({"id": np.arange(120), "image": COLUMNS[column](images), "label": labels})
    table = table.replace_schema_metadata({"huggingface": "{}"})
    os.makedirs("set/data")
    for shard, codec in enumerate(["zstd", "gzip", "lz4", "brotli"]):
        name = f"set/data/train-0000{shard}-of-00004-9f{shard}a.parquet"
        pq.write_table(table[30 * shard : 30 * shard + 30], name, compression=codec, row_group_size=7)
    pq.write_table(table[:20], "set/data/test-00000-of-00001.parquet")
    rows = select.agrees(
        "set", "--export", "kept.parquet", "--export-rest", "rest/", images=images, labels=labels
    )

    kept = np.array([row["selected"] == "1" for row in rows])
    assert pq.read_table("kept.parquet").equals(table.filter(kept))
    assert pq.read_schema("kept.parquet").metadata[b"huggingface"] == b"{}"
    for index in np.flatnonzero(~kept):
        assert np.array_equal(Image.open(f"rest/{labels[index]}/{index:03}.png"), images[index])


def test_parquet_from_pandas(select, digits):
    images, labels = digits
    table = frame(digits, PIXELS).astype(np.int64).set_axis(np.arange(120)[::-1] * 3)
    names = [f"digit {label}" for label in labels]
    table.assign(label=pd.Categorical(names)).to_parquet("set.parquet")
    select.agrees("set.parquet", "--export", "kept.parquet", images=images, labels=names)
    assert pd.read_parquet("kept.parquet").shape == (60, 785)


def test_faults_in_parquet_are_named_by_row(select):
    vectors, labels = [[0.5, 1.0]] * 6, [0, 1] * 3
    for columns, saying in [
        ({"x": [*vectors[:4], [1.0], vectors[5]], "label": labels}, "row 4 has a list of 1"),
        ({"x": [*vectors[:5], [1.0, None]], "label": labels}, "row 5 lacks a value"),
        ({"x": [*vectors[:5], [1.0, np.nan]], "label": labels}, "sample 5 holds NaN"),
        ({"x": vectors, "label": [0, 1, None, 1, 0, 1]}, "row 2 has no label"),
        ({"x": vectors, "labels": [[1], [2, 3]] * 3}, "several labels"),
        ({"a": vectors, "b": vectors, "label": labels}, "--sample-column one of a, b"),
    ]:
        pq.write_table(pa.table(columns), "set.parquet")
        select.refuses("set.parquet", saying=saying)
    assert select.json("set.parquet", "--sample-column", "b")["samples"] == 6


def test_exports_open_in_the_usual_libraries(select, photos):
    images, labels = photos[0][:40, :20], photos[1][:40]
    np.savez("set.npz", images=images, labels=labels)
    select.ok("set.npz", "--keep", "1", "--export", "all.parquet")
    select.ok("set.npz", "--keep", "1", "--export", "all.tsv")
    table = pq.read_table("all.parquet")
    assert np.array_equal(table["image"].to_pylist(), images)
    assert table["label"].to_pylist() == labels.tolist()
    assert np.array_equal(pd.read_csv("all.tsv", sep="\t"), np.column_stack([labels, images.reshape(40, -1)]))


def test_shards_are_told_from_other_files_and_matched_by_column(select, digits):
    table = frame(digits, PIXELS)
    os.mkdir("set")
    table[:60].to_parquet("set/train-00000-of-00003.parquet", index=False)
    table[60:][sorted(table)].to_parquet("set/train-00002-of-00003.parquet", index=False)
    table[:5].to_parquet("set/train_kept.parquet")
    select.agrees("set", images=digits[0], labels=digits[1])
    assert "only 2 of 3 shards" in select.json("set")["notes"][0]

    table.to_parquet("parts", partition_cols=["label"])
    select.refuses("parts", saying="partitioned by its labels")
    table.assign(box=[[1, 2, 3, 4]] * 120).to_parquet("boxes.parquet")
    select.refuses("boxes.parquet", saying="--sample-column")
    select.agrees("boxes.parquet", "--sample-column", "none", images=digits[0], labels=digits[1])
