"""The one Keras trainer: `model.fit`, with a whole epoch in one TensorFlow call.

Plain `fit` builds a data pipeline for every epoch and returns to Python after every batch,
which is most of the time that a small model takes.
"""

import threading
import time
import zipfile
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import keras
import numpy as np
import tensorflow as tf
from numpy.typing import ArrayLike

from casebook.errors import InputError
from casebook.learn import passes
from casebook.progress import status_line

BATCH_HOOKS = [
    f"on_{phase}batch_{edge}"
    for phase in ("", "train_", "test_")
    for edge in ("begin", "end")
]
EVALUATION_BATCH = 512
FLAT_BATCH = 4096  # for rows of plain numbers, which take little memory
_TRACING = threading.Lock()


def fit(
    model: keras.Model,
    x: Any,
    y: Any = None,
    batch_size: int | None = None,
    epochs: int = 1,
    verbose: int | str = 0,
    callbacks: Sequence[keras.callbacks.Callback] | None = None,
    validation_split: float = 0.0,
    validation_data: Any = None,
    shuffle: bool = True,
    class_weight: dict[int, float] | None = None,
    sample_weight: ArrayLike | None = None,
    initial_epoch: int = 0,
    steps_per_epoch: int | None = None,
    validation_steps: int | None = None,
    validation_batch_size: int | None = None,
    validation_freq: int | list[int] = 1,
    seed: int | None = None,
) -> keras.callbacks.History:
    """Train as `model.fit` does. What needs Python between batches is handed to `model.fit`.

    The order of the rows follows `seed`, or else `keras.utils.set_random_seed`.
    """
    arguments = {
        name: value for name, value in locals().items() if name not in ("model", "seed")
    }
    if _needs_plain_fit(model, arguments):
        return model.fit(**arguments)

    # Tracing holds Python's lock, so models that start together are ready sooner in turn.
    with _TRACING:
        training, validation = _split(
            x, y, sample_weight, class_weight, validation_split, validation_data
        )
        if not model.optimizer.built:
            model.optimizer.build(model.trainable_variables)
        passes.traced(model, "train_step", training)
    rows, batch_size = len(training[0]), batch_size or 32
    hooks = keras.callbacks.CallbackList(
        list(callbacks or ()),
        add_history=True,
        add_progbar=verbose != 0,
        model=model,
        verbose=2 if verbose else 0,
        epochs=epochs,
        steps=-(-rows // batch_size),
    )
    shuffler = np.random.default_rng(np.random.randint(2**31) if seed is None else seed)
    model.stop_training = False
    logs: dict[str, float] = {}
    hooks.on_train_begin()
    with status_line() as show:
        for epoch in range(initial_epoch, epochs):
            show(f"epoch {epoch + 1}/{epochs}")
            hooks.on_epoch_begin(epoch)
            order = shuffler.permutation(rows) if shuffle else np.arange(rows)
            logs = passes.run(model, "train_step", training, order, batch_size)
            if validation and _is_due(epoch + 1, validation_freq):
                hooks.on_test_begin()
                order, size = np.arange(len(validation[0])), validation_batch_size
                scores = passes.run(
                    model, "test_step", validation, order, size or EVALUATION_BATCH
                )
                hooks.on_test_end(scores)
                logs |= {f"val_{name}": score for name, score in scores.items()}
            hooks.on_epoch_end(epoch, logs)
            if model.stop_training:
                break
    model.optimizer.finalize_variable_values(model.trainable_weights)
    hooks.on_train_end(logs)
    return model.history


def fit_together(
    jobs: Mapping[str, Mapping[str, Any]], seed: int
) -> dict[str, tuple[keras.callbacks.History, float]]:
    """Run `fit` with each job's arguments, two at a time. Gives each history, and its seconds.

    Every model has a thread and an order of rows to itself, so the results are those of
    training them in turn.
    """

    def run(arguments: Mapping[str, Any]) -> tuple[keras.callbacks.History, float]:
        started = time.perf_counter()
        return fit(**arguments, seed=seed), time.perf_counter() - started

    with ThreadPoolExecutor(2) as threads:
        return dict(zip(jobs, threads.map(run, jobs.values())))


def load(path: Path) -> keras.Model:
    """A saved network. Keras's safe mode runs no code from the file."""
    try:
        return keras.saving.load_model(path, compile=False)
    except (ValueError, OSError, KeyError, zipfile.BadZipFile):
        raise InputError(f"{path.name} is damaged. Restore it from a copy.") from None


def predict(model: keras.Model, x: Any) -> np.ndarray:
    """`model.predict` without its data pipeline, which costs 60 ms a call."""
    size = FLAT_BATCH if len(x.shape) == 2 else EVALUATION_BATCH
    batches = (
        _array(x[start : start + size]).astype("float32", copy=False)
        for start in range(0, x.shape[0], size)
    )
    return np.concatenate([model(batch, training=False) for batch in batches])


def _array(x: Any) -> np.ndarray:
    return np.asarray(x.toarray() if hasattr(x, "toarray") else x)


def _split(
    x: Any,
    y: Any,
    sample_weight: Any,
    class_weight: dict[int, float] | None,
    validation_split: float,
    validation_data: Any,
) -> tuple[passes.Columns, passes.Columns]:
    """The training and validation rows, as `fit` would take them."""
    columns = [
        x,
        *(_array(column) for column in (y, sample_weight) if column is not None),
    ]
    if validation_split and validation_data is None:
        cut = int(x.shape[0] * (1 - validation_split))
        if not 0 < cut < x.shape[0]:
            raise ValueError(
                f"{x.shape[0]} rows are too few for validation_split={validation_split}."
            )
        whole = [_array(column) for column in columns]
        columns, validation_data = [c[:cut] for c in whole], [c[cut:] for c in whole]
    if class_weight:
        labels = columns[1].reshape(len(columns[1]), -1)
        labels = (
            labels.argmax(1)
            if labels.shape[1] > 1
            else labels[:, 0].round().astype(int)
        )
        columns.append(
            np.array([float(class_weight.get(label, 1)) for label in labels])
        )
    return _tensors(columns), _tensors(validation_data or ())


def _needs_plain_fit(model: keras.Model, arguments: dict[str, Any]) -> bool:
    def watches_batches(callback: keras.callbacks.Callback) -> bool:
        if type(callback) is keras.callbacks.TensorBoard:
            return callback.update_freq != "epoch"
        if type(callback) is keras.callbacks.ModelCheckpoint:
            return callback.save_freq != "epoch"
        return any(
            getattr(getattr(callback, hook), "__func__", None)
            is not getattr(keras.callbacks.Callback, hook)
            for hook in BATCH_HOOKS
        )

    held_out = arguments["validation_data"] or ()
    return bool(
        not (model.built and model.compiled and isinstance(held_out, tuple | list))
        or not all(
            hasattr(part, "shape")
            for part in (arguments["x"], arguments["y"], *held_out)
        )
        or model.run_eagerly
        or arguments["steps_per_epoch"]
        or arguments["validation_steps"]
        or (arguments["class_weight"] and arguments["sample_weight"] is not None)
        or any(map(watches_batches, arguments["callbacks"] or ()))
    )


def _is_due(epoch: int, frequency: int | list[int]) -> bool:
    return epoch in frequency if isinstance(frequency, list) else epoch % frequency == 0


def _tensors(columns: Sequence[Any]) -> tuple[tf.Tensor, ...]:
    if len(set(lengths := [column.shape[0] for column in columns])) > 1:
        raise ValueError(f"The arrays differ in length: {lengths}.")
    return tuple(map(_tensor, columns))


def _tensor(column: Any) -> tf.Tensor:
    """A tensor is used as it is, so several models can share one copy of their data."""
    if isinstance(column, tf.Tensor) and column.dtype == tf.float32:
        return column
    array = _array(column)
    return tf.constant(
        array if array.dtype.kind in "iu" else array.astype("float32", copy=False)
    )
