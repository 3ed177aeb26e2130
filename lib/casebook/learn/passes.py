"""A model's own training or test step, run over all the batches in one TensorFlow call."""

from typing import Any

import keras
import numpy as np
import tensorflow as tf

SMALL_MODEL = 20_000  # parameters
Columns = tuple[tf.Tensor, ...]


class _Traces:
    """Traced passes of one model. A plain class, so that Keras neither tracks nor saves them."""

    def __init__(self, model: keras.Model) -> None:
        self.passes: dict[Any, Any] = {}
        # Scheduling ops across threads costs more than it saves, unless there are cores to spare.
        is_small = (
            model.count_params() < SMALL_MODEL
            and not tf.config.list_logical_devices("GPU")
        )
        self.executor = "SINGLE_THREADED_EXECUTOR" if is_small else ""


def _traces(model: keras.Model) -> _Traces:
    if "_traces" not in model.__dict__:
        model.__dict__["_traces"] = _Traces(model)
    return model.__dict__["_traces"]


def traced(model: keras.Model, step_name: str, columns: Columns) -> Any:
    """Traced once per `compile`, for any number of rows."""

    def one_pass(columns: Columns, order: tf.Tensor, size: tf.Tensor) -> Any:
        def one_batch(start: tf.Tensor) -> tuple[tf.Tensor]:
            rows = order[start : start + size]
            getattr(model, step_name)(
                tuple(tf.gather(column, rows) for column in columns)
            )
            return (start + size,)

        model.reset_metrics()
        total = tf.size(order)
        tf.while_loop(
            lambda start: start < total, one_batch, (0,), parallel_iterations=1
        )
        scores: dict[str, tf.Tensor] = {}
        for metric in model.metrics:
            result = metric.result()
            scores |= result if isinstance(result, dict) else {metric.name: result}
        return scores

    specs = tuple(
        tf.TensorSpec((None, *column.shape[1:]), column.dtype) for column in columns
    )
    traces = _traces(model)
    key = (step_name, specs, model.metrics[0])  # `compile` makes a new loss tracker
    if key not in traces.passes:
        with tf.experimental.function_executor_type(traces.executor):
            traces.passes[key] = tf.function(
                one_pass, autograph=False
            ).get_concrete_function(
                specs, tf.TensorSpec([None], tf.int32), tf.TensorSpec([], tf.int32)
            )
    return traces.passes[key]


def run(
    model: keras.Model, step_name: str, columns: Columns, order: np.ndarray, size: int
) -> dict[str, float]:
    """Run a step over the rows in `order`, `size` at a time. Gives the model's metrics."""
    one_pass = traced(model, step_name, columns)
    with tf.experimental.function_executor_type(_traces(model).executor):
        scores = one_pass(columns, tf.constant(order, tf.int32), tf.constant(size))
    return {name: score.numpy().tolist() for name, score in scores.items()}
