"""Widgets as they stood when the notebook ended. A report has no kernel to drive them."""

from collections.abc import Callable, Iterator
from itertools import zip_longest
from typing import Any

from markupsafe import Markup

from casebook.publish.page import offline
from casebook.publish.page.parts import Context, Part

VIEW = "application/vnd.jupyter.widget-view+json"
STATE = "application/vnd.jupyter.widget-state+json"
Shower = Callable[[list[Any]], list[Part]]


def at_rest(identifier: str, context: Context, show: Shower) -> Iterator[Part]:
    """Tabs and boxes become a sequence of what they hold. `show` renders captured outputs."""
    model = context.widgets.get(identifier.removeprefix("IPY_MODEL_"), {})
    kind, state = (
        model.get("model_name", "").removesuffix("Model"),
        model.get("state", {}),
    )
    if "children" in state:
        for child, title in zip_longest(state["children"], state.get("titles", [])):
            if title:
                yield Markup('<p class="label">{}</p>').format(title)
            if child:
                yield from at_rest(child, context, show)
    elif kind == "Output":
        yield from show(state["outputs"])
    elif kind in ("HTML", "HTMLMath"):
        yield offline.self_contained(f"<div>{state['value']}</div>", context)
    elif kind == "Label":
        yield Markup("<p>{}</p>").format(state["value"])
    elif kind.endswith("Progress"):
        yield Markup('<progress max="{max}" value="{value}"></progress>').format(
            **state
        )
    elif kind == "Image" and state["format"] != "url":
        data = {f"image/{state['format']}": model["buffers"][0]["data"]}
        yield from show([{"output_type": "display_data", "data": data, "metadata": {}}])
    elif model.get("model_module") == "@jupyter-widgets/controls":
        context.name(
            "Controls cannot work without a kernel, so only their settings are shown."
        )
        label = state.get("description") or kind
        yield Markup('<p class="note">{}: {}</p>').format(label, _setting(kind, state))
    else:
        context.name(
            f"A widget ({kind or 'not saved'}) cannot be shown without a kernel."
        )


def _setting(kind: str, state: dict[str, Any]) -> Any:
    if kind == "Password":
        return "hidden"
    if (index := state.get("index")) is None:
        return state.get("value", "not set")
    chosen = index if isinstance(index, list) else [index]
    return ", ".join(state["_options_labels"][at] for at in chosen)
