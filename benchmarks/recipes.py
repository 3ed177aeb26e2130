"""The three classic recipes done plainly: what Casebook's speed is measured against."""

from collections.abc import Callable
from typing import Any

import keras
import numpy as np
import pandas as pd
from keras import layers

from casebook.cases.digits.datasets import read_image_set
from casebook.inputs import DATASETS

# A compiled model, and the arguments of its fit.
Recipe = tuple[keras.Model, dict[str, Any]]


def _compiled(
    shape: tuple[int, ...], stack: list[Any], optimizer: str, loss: str
) -> keras.Model:
    model = keras.Sequential([keras.Input(shape), *stack])
    model.compile(optimizer, f"{loss}_crossentropy", metrics=["accuracy"])
    return model


def _balanced(rows: pd.DataFrame, by: str) -> pd.DataFrame:
    largest = rows[by].value_counts().max()
    return (
        rows.groupby(by)
        .sample(largest, replace=True, random_state=0)
        .sample(frac=1, random_state=0)
    )


def scotty_hours(path: str) -> pd.DataFrame:
    log = pd.read_csv(path, parse_dates=["start_time"])
    keys = [log["src_area"], log["start_time"].dt.floor("h")]
    short = (
        (log["status"] == "nodrivers").groupby(keys).any().unstack(0, fill_value=False)
    )
    hours = short[168:].melt(value_name="short", ignore_index=False)
    time = hours.index
    return hours.assign(hour=time.hour, weekday=time.weekday, day=time.day).reset_index(
        drop=True
    )


def scotty(hours: pd.DataFrame) -> Recipe:
    dummies = pd.get_dummies(
        hours.drop(columns="short").astype(str), drop_first=True, dtype="float32"
    )
    held = hours.sample(frac=0.1, random_state=0).index
    parts = _balanced(hours.drop(held), "short").index, held[::2]
    (x, y), validation = (
        (dummies.loc[p].to_numpy(), np.eye(2)[hours["short"][p] * 1]) for p in parts
    )

    def block(width: int) -> list[Any]:
        return [
            layers.Dense(width),
            layers.LeakyReLU(),
            layers.BatchNormalization(),
            layers.Dropout(0.15),
        ]

    output = [
        layers.Dense(2),
        layers.BatchNormalization(),
        layers.Activation("sigmoid"),
    ]
    model = _compiled(x.shape[1:], block(64) + block(32) + output, "adam", "binary")
    return model, {
        "x": x,
        "y": y,
        "batch_size": 64,
        "epochs": 100,
        "validation_data": validation,
    }


def glass_table() -> pd.DataFrame:
    names = ["RI", "Na", "Mg", "Al", "Si", "K", "Ca", "Ba", "Fe", "Type"]
    return pd.read_csv(DATASETS / "glass.data", names=names).drop_duplicates(
        keep="last"
    )


def glass() -> Recipe:
    rows = _balanced(glass_table(), "Type").to_numpy()
    x, y = keras.utils.normalize(rows[:, :-1]), rows[:, -1].astype(int)
    stack = [
        layers.Dense(40, "relu"),
        layers.Dense(20, "relu"),
        layers.Dense(8, "softmax"),
    ]
    # Early stopping is on, but too patient to fire, so that both sides run the same epochs.
    options = {
        "epochs": 1000,
        "callbacks": [keras.callbacks.EarlyStopping(patience=1000)],
    }
    data = {"x": x[:342], "y": y[:342], "validation_data": (x[342:399], y[342:399])}
    return _compiled((9,), stack, "adam", "sparse_categorical"), data | options


def _digits(shape: tuple[int, ...], epochs: int, held: float) -> dict[str, Any]:
    found = read_image_set("mnist")
    x, y = (
        found.images[:60_000].reshape(-1, *shape) / np.float32(255),
        found.labels[:60_000],
    )
    return {
        "x": x,
        "y": np.eye(10)[y],
        "batch_size": 128,
        "epochs": epochs,
        "validation_split": held,
    }


def mnist_network() -> Recipe:
    stack = [layers.Dense(256, "relu"), layers.Dropout(0.4), layers.Dense(128, "relu")]
    stack += [layers.Dropout(0.3), layers.Dense(10, "softmax")]
    return _compiled((784,), stack, "rmsprop", "categorical"), _digits((784,), 15, 0.2)


def mnist_logistic() -> Recipe:
    model = _compiled((784,), [layers.Dense(10, "softmax")], "rmsprop", "categorical")
    return model, _digits((784,), 30, 0.2)


def example_convnet() -> Recipe:
    """The architecture and settings of the simple convnet in Keras's examples."""
    stack = [
        x
        for n in (32, 64)
        for x in (layers.Conv2D(n, 3, activation="relu"), layers.MaxPooling2D())
    ]
    stack += [layers.Flatten(), layers.Dropout(0.5), layers.Dense(10, "softmax")]
    return _compiled((28, 28, 1), stack, "adam", "categorical"), _digits(
        (28, 28, 1), 15, 0.1
    )


def _fit_and_report(recipe: Recipe) -> None:
    from sklearn.metrics import classification_report

    model, arguments = recipe
    pd.DataFrame(model.fit(**arguments, verbose=2).history).plot()
    x, y = arguments["x"][:10_000], arguments["y"][:10_000]
    truth = y.argmax(1) if y.ndim > 1 else y
    print(classification_report(truth, model.predict(x, verbose=0).argmax(1)))


def report(case: str, log: str) -> None:
    """What a plain notebook does: read, plot, fit and score."""
    import seaborn as sns

    def for_scotty() -> list[Recipe]:
        hours = scotty_hours(log)
        for factor in hours.columns.drop("short"):
            sns.catplot(hours[hours["short"]], x=factor, kind="count")
        return [scotty(hours)]

    def for_glass() -> list[Recipe]:
        table = glass_table().reset_index(drop=True)
        sns.pairplot(table)
        sns.catplot(table, x="Type", kind="count")
        sns.heatmap(table.corr(), annot=True, ax=sns.FacetGrid(table).ax)
        return [glass()]

    steps: dict[str, Callable[[], list[Recipe]]] = {
        "scotty": for_scotty,
        "glass": for_glass,
        "mnist": lambda: [mnist_network(), mnist_logistic()],
    }
    for recipe in steps[case]():
        _fit_and_report(recipe)
