import keras
import numpy as np
import pytest
from keras import layers
from sklearn.pipeline import make_pipeline

from casebook.learn import trainer
from casebook.learn.network import NetworkClassifier
from casebook.learn.search import tuned

RNG = np.random.default_rng(0)
X = RNG.normal(size=(103, 4)).astype("float32")  # leaves a partial batch
LABELS = (X[:, 0] + RNG.normal(size=103) > 0).astype(int)
Y = np.eye(2)[LABELS]


def build(inputs=4, classes=2):
    keras.utils.set_random_seed(0)
    hidden = [
        layers.Dense(5, use_bias=False),
        layers.BatchNormalization(),
        layers.Dropout(0.2),
    ]
    model = keras.Sequential(
        [keras.Input((inputs,)), *hidden, layers.Dense(classes, "softmax")]
    )
    model.compile(
        keras.optimizers.Adam(0.05), "categorical_crossentropy", metrics=["accuracy"]
    )
    return model


def stopping():
    return [
        keras.callbacks.EarlyStopping(
            patience=1, min_delta=0.05, restore_best_weights=True
        ),
        keras.callbacks.LearningRateScheduler(lambda epoch, rate: rate * 0.9),
    ]


@pytest.mark.parametrize(
    "options",
    [
        lambda: {
            "epochs": 3,
            "validation_split": 0.2,
            "class_weight": {0: 3.0, 1: 1.0},
        },
        lambda: {
            "epochs": 30,
            "validation_data": (X[:40], Y[:40]),
            "callbacks": stopping(),
        },
        lambda: {
            "epochs": 5,
            "initial_epoch": 1,
            "sample_weight": np.linspace(0, 2, 103),
            "validation_data": (X, Y),
            "validation_freq": 2,
        },
    ],
)
def test_same_history_and_weights_as_plain_fit(options):
    plain, ours = build(), build()
    expected = plain.fit(X, Y, 16, shuffle=False, verbose=0, **options())
    found = trainer.fit(ours, X, Y, 16, shuffle=False, **options())
    assert ours.train_function is None  # it did not fall back on plain fit
    assert isinstance(found, keras.callbacks.History)
    assert (found.epoch, found.history.keys()) == (
        expected.epoch,
        expected.history.keys(),
    )
    for name, values in expected.history.items():
        np.testing.assert_allclose(found.history[name], values, atol=1e-4)
    for a, b in zip(plain.get_weights(), ours.get_weights()):
        np.testing.assert_allclose(a, b, atol=1e-4)


def test_every_row_is_used_once_in_a_shuffled_epoch():
    model = keras.Sequential(
        [
            keras.Input((103,)),
            layers.Dense(1, use_bias=False, kernel_initializer="zeros"),
        ]
    )
    model.compile(
        keras.optimizers.SGD(1.0), keras.losses.MeanAbsoluteError(reduction="sum")
    )
    trainer.fit(model, np.eye(103), np.full(103, 10.0), 16, epochs=2)
    np.testing.assert_array_equal(
        model.get_weights()[0], 2
    )  # each weight belongs to one row
    model.compile(
        keras.optimizers.SGD(3.0), keras.losses.MeanAbsoluteError(reduction="sum")
    )
    trainer.fit(model, np.eye(103), np.full(103, 10.0), 16)
    np.testing.assert_array_equal(model.get_weights()[0], 5)


def test_batch_callbacks_are_honoured():
    batches = []
    watcher = keras.callbacks.LambdaCallback(
        on_train_batch_end=lambda batch, logs: batches.append(batch)
    )
    trainer.fit(build(), X, Y, 50, callbacks=[watcher])
    assert batches == [0, 1, 2]


def test_a_fold_learns_nothing_from_the_one_before():
    first = NetworkClassifier(build, epochs=3).fit(X[:50], LABELS[:50])
    expected = first.predict_proba(X)
    other = NetworkClassifier(build, epochs=3).fit(X, 1 - LABELS)
    assert other.model_ is first.model_
    np.testing.assert_array_equal(first.predict_proba(X), expected)
    np.testing.assert_array_equal(
        other.fit(X[:50], LABELS[:50]).predict_proba(X), expected
    )


def test_a_search_picks_the_networks_settings():
    def with_rate(inputs, classes, rate):
        model = build(inputs, classes)
        model.optimizer.learning_rate.assign(rate)
        return model

    network = make_pipeline(NetworkClassifier(with_rate, epochs=10))
    searched = tuned(network, {"settings": [(0.0,), (0.05,)]}, seed=0)
    searched.fit(X, (X[:, 1] > 0).astype(int))
    assert searched[-1].best_estimator_.settings == (0.05,)
