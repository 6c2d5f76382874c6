import pickle

import numpy as np
import pytest


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize(
    "dtype", ["u1", "<u2", ">u2", ">u4", "<u8", "<i2", ">i4", ">i8", "<f2", ">f2", ">f4", "<f8"]
)
def test_every_type_and_order(select, digits, dtype, order):
    images, labels = digits
    np.save("x.npy", images.astype(dtype, order=order))
    np.save("y.npy", labels.astype(dtype))
    select.agrees("x.npy", images=images, labels=labels)
    exported, _ = select.arrays("x.npy")
    assert exported.dtype == dtype and np.array_equal(exported, images)


def test_booleans_and_negative_bytes(select, digits):
    images, labels = digits
    np.savez("masks.npz", images > 100, labels > 4)
    select.agrees("masks.npz", images=images > 100, labels=(labels > 4).astype(int), divisor=1)
    np.savez("signed.npz", (images // 64).astype("i1") - 2, labels - 5)
    select.agrees("signed.npz", images=(images // 64).astype(int) - 2, labels=labels - 5, divisor=1)


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("is_flat", [False, True])
@pytest.mark.parametrize("axes", [(0, 1, 2, 3), (0, 3, 1, 2)])
def test_channels_first_or_last_come_out_upright(select, photos, axes, is_flat, order):
    images, labels = photos
    stored = images.transpose(axes).reshape(len(images), -1) if is_flat else images.transpose(axes)
    np.savez_compressed("set.npz", images=np.asarray(stored, order=order), labels=labels)
    select.ok("set.npz", "--keep", "1", "--export", "set-idx4-ubyte")
    assert np.array_equal(np.fromfile("set-idx4-ubyte", np.uint8, offset=20), images.ravel())
    assert np.array_equal(select.arrays("set.npz")[0], stored)


def test_embeddings_stay_vectors(select):
    vectors, labels = np.random.default_rng(0).normal(size=(50, 1024)).astype("f4"), np.arange(50) % 3
    np.savez("set.npz", embeddings=vectors, labels=labels, ids=np.arange(50))
    select.agrees("set.npz", images=vectors, labels=labels, divisor=1)
    assert select.json("set.npz")["shape"] == {"height": 1, "width": 1024, "channels": 1}


def test_kinds_of_labels(select, digits):
    images, labels = digits
    names = np.array(["nul", "één", "二", "three", "4", "5 five", "=6", "7,7", "8", "nine"])[labels]
    np.save("images.npy", images)
    one_hot = np.eye(10)[labels]
    for stored in [labels[:, None], one_hot, np.asfortranarray(one_hot), one_hot.astype(bool)]:
        np.save("labels.npy", stored)
        select.agrees("images.npy", images=images, labels=labels)
    for stored in [names, names.astype(">U9")[:, None], np.char.encode(names, "utf-8")]:
        np.save("labels.npy", stored)
        select.agrees("images.npy", images=images, labels=np.char.replace(names, "=", "'="))
        assert np.array_equal(select.arrays("images.npy")[1], stored)

    one_hot[7] = 1
    unknown = np.where(np.arange(len(labels)) == 5, np.nan, labels)
    for stored, saying in [
        (one_hot, "sample 7 has several labels"),
        (labels + 0.25, "regression"),
        (unknown, "sample 5 has no label"),
        (names.astype(object), "pickle"),
    ]:
        np.save("labels.npy", stored)
        select.refuses("images.npy", saying=saying)
        assert select.json("images.npy", "--label-column", "none")["classes"] == 1


def test_keras_kmnist_and_medmnist(select, digits, data):
    images, labels = digits
    np.savez("mnist.npz", x_test=images[90:], x_train=images[:90], y_train=labels[:90], y_test=labels[90:])
    for split, part in [("train", slice(90)), ("test", slice(90, None))]:
        np.savez_compressed(f"kmnist-{split}-imgs.npz", images[part])
        np.savez_compressed(f"kmnist-{split}-labels.npz", labels[part])
    select.agrees("mnist.npz", images=images[:90], labels=labels[:90])
    select.agrees("mnist.npz", "--split", "train+test", images=images, labels=labels)
    (select.folder / "mnist.npz").unlink()
    select.agrees("kmnist-test-imgs.npz", images=images[90:], labels=labels[90:])
    select.agrees(".", images=images[:90], labels=labels[:90])

    breasts = np.load(data / "medmnist/breastmnist.npz")
    for split in ["train", "val", "test"]:
        expected = {"images": breasts[f"{split}_images"], "labels": breasts[f"{split}_labels"][:, 0]}
        select.agrees(data / "medmnist", "--split", split, **expected)


def test_what_cannot_be_read_says_what_to_do(select):
    np.save("volumes.npy", np.ones((4, 8, 8, 8), "u1"))
    np.save("either.npy", np.ones((4, 3, 8, 3), "u1"))
    np.save("complex.npy", np.ones((4, 8), complex))
    np.save("fields.npy", np.ones(4, [("image", "u1", (8, 8)), ("label", "i8")]))
    np.save("infinite.npy", np.where(np.arange(32) == 17, np.inf, 0.5).reshape(4, 8))
    (select.folder / "data_batch_1").write_bytes(pickle.dumps({"data": []}, 2))
    select.refuses("volumes.npy", saying="--shape 512")
    select.refuses("either.npy", saying="--shape chw or --shape hwc")
    select.refuses("complex.npy", saying="astype")
    select.refuses("fields.npy", saying="structured")
    select.refuses("infinite.npy", saying="sample 2 holds NaN, infinity")
    select.refuses("data_batch_1", saying="binary version")
    assert select.json("either.npy", "--shape", "chw")["shape"] == {"height": 8, "width": 3, "channels": 3}
    assert select.json("volumes.npy", "--shape", "512")["samples"] == 4


def test_labels_come_from_the_right_array_or_not_at_all(select, digits):
    images, labels = digits
    np.savez("set.npz", x_train=images, y_train=labels, x_test=images)
    assert select.json("set.npz", "--split", "test")["classes"] == 1
    np.savez("set.npz", images=images, coarse=labels // 5, fine=labels)
    select.refuses("set.npz", saying="--label-column one of coarse, fine")
    select.refuses("set.npz", "--label-column", "other", saying="--label-column one of coarse, fine")
    select.agrees("set.npz", "--label-column", "fine", images=images, labels=labels)
    np.savez("set.npz", images=images, labels=labels[None])
    select.agrees("set.npz", images=images, labels=labels)

    damaged = bytearray((select.folder / "set.npz").read_bytes())
    damaged[5000] ^= 1
    (select.folder / "set.npz").write_bytes(damaged)
    select.refuses("set.npz", saying="damaged")


def test_an_archive_is_exported_with_the_arrays_of_its_split(select, digits):
    images, labels = digits
    own = {"x_train": images, "y_train": np.eye(10, dtype=bool)[labels], "ids": np.arange(120)[::-1]}
    np.savez("set.npz", **own, class_names=np.array(list("abcdefghij")), x_test=images[:5], y_test=labels[:5])
    kept = [row["selected"] == "1" for row in select.rows("set.npz", "--export", "kept.npz")]
    exported = dict(np.load("kept.npz"))
    assert exported.pop("class_names").tolist() == list("abcdefghij")
    assert exported.keys() == own.keys()
    for key, array in own.items():
        assert exported[key].dtype == array.dtype and np.array_equal(exported[key], array[kept])
