import json
import re
from pathlib import Path

from benchmarks import inputs, measure
from casebook.runtime import thread_settings


def _seconds(recipe: str, ours: bool) -> float:
    """Plain `fit` gets TensorFlow's default threads; ours gets those that a notebook sets."""
    setup = f"import os\nos.environ.update({thread_settings(1) if ours else {}})\n"
    setup += "from benchmarks.recipes import *\nfrom casebook.learn import trainer\n"
    setup += f"model, arguments = {recipe}"
    call = (
        "trainer.fit(model, **arguments)"
        if ours
        else "model.fit(**arguments, verbose=0)"
    )
    return measure.statement(setup, call).seconds


def trainer(scratch: Path) -> None:
    """`trainer.fit` against `model.fit`: same model, batch and epochs, tracing included."""
    log = inputs.log(scratch / "log.csv", 229_532)
    work = {
        "Scotty": [f"scotty(scotty_hours('{log}'))"],
        "MNIST pair": ["mnist_network()", "mnist_logistic()"],
        "glass": ["glass()"],
    }
    for name, recipes in work.items():
        plain, ours = (
            sum(_seconds(recipe, side) for recipe in recipes) for side in (False, True)
        )
        measure.compare(name, plain, ours)


def convnet(scratch: Path) -> None:
    """Training the default report's convolutional network, against Keras's example."""
    measure.casebook("run", "mnist", "--out", ".", cwd=scratch)
    (run,) = scratch.glob("mnist-*")
    page = (run / "report.html").read_text("utf-8")
    (seconds,) = re.findall(r"Convolutional network: (\d+) seconds", page)
    measure.compare("training", _seconds("example_convnet()", ours=False), int(seconds))
    print(
        "  our accuracy:",
        json.loads((run / "metrics.json").read_text())["score"]["accuracy"],
    )
