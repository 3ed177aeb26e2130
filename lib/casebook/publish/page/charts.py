"""Plotly, Bokeh and Altair charts, drawn without the network that they expect."""

import json
import re
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from markupsafe import Markup

from casebook.publish.page import offline
from casebook.publish.page.parts import (
    ELEMENT_BEFORE,
    Context,
    Drawing,
    Part,
    Picture,
    script,
)

PLOTLY = "application/vnd.plotly.v1+json"
BOKEH = "application/vnd.bokehjs_load.v0+json"
VEGA = re.compile(r"application/vnd\.vega(lite)?\.v\d+[+.]json")
ALTAIR = re.compile(
    r'(?s)id="altair-viz-.*\}\)\((\{.*\}), \{[^\n]*"mode": "vega(-lite)?"'
)
# For a frame, which does not share the page's scripts.
BORROW_LIBRARIES = (
    "for (s of parent.document.querySelectorAll('head script')) window.eval(s.text)"
)
LIBRARIES = {
    "plotly": ["package_data/plotly.min.js"],
    "bokeh": [
        f"server/static/js/bokeh{part}.min.js"
        for part in ("", "-gl", "-widgets", "-tables")
    ],
}


def chart(data: dict[str, Any], context: Context) -> Part | None:
    """None where the output is no chart, or none that we can draw."""
    if PLOTLY in data:
        return _plotly(data[PLOTLY], context)
    if BOKEH in data:
        return _bokeh(data[BOKEH], context)
    for mime in filter(VEGA.fullmatch, data):
        return _vega(data[mime], "lite" in mime, context)
    if found := ALTAIR.search(data.get("text/html", "")):
        return _vega(json.loads(found[1]), bool(found[2]), context)
    return None


def _include(package: str, context: Context) -> bool:
    """Put the package's own JavaScript in the page, once."""
    if package not in context.libraries:
        if not ((spec := find_spec(package)) and spec.origin):
            context.name(
                f"A chart cannot be drawn offline, since {package} is not installed."
            )
            return False
        files = [Path(spec.origin).parent / name for name in LIBRARIES[package]]
        context.libraries[package] = Markup().join(
            script(f.read_text("utf-8")) for f in files
        )
    return True


def _plotly(figure: dict[str, Any], context: Context) -> Part | None:
    figure = figure | {"config": figure.get("config", {}) | {"responsive": True}}
    draw = f"Plotly.newPlot({ELEMENT_BEFORE}, {json.dumps(figure)})"
    html = Markup('<div class="chart"></div>') + script(draw)
    kinds = " ".join(trace.get("type", "") for trace in figure.get("data", []))
    if not _include("plotly", context):
        return None
    if re.search(r"geo|choropleth|(scatter|density)map", kinds):
        borrowed = script(BORROW_LIBRARIES)
        return offline.on_request(borrowed + html, "Plotly's map server", context)
    return Drawing(html)


def _bokeh(loader: str, context: Context) -> Part | None:
    emptied = re.sub(r"(const (?:js|css)_urls = )\[.*?\]", r"\1[]", loader)
    return script(emptied) if emptied == loader or _include("bokeh", context) else None


def _vega(spec: dict[str, Any], is_lite: bool, context: Context) -> Part | None:
    import vl_convert

    draw = vl_convert.vegalite_to_svg if is_lite else vl_convert.vega_to_svg
    try:
        svg = draw(spec, allowed_base_urls=[])
    except ValueError as error:
        context.name(
            f"A Vega chart cannot be drawn offline: {str(error).splitlines()[-1][:200]}"
        )
        return None
    if "params" in spec:
        context.name("An interactive Vega chart is shown as a still picture.")
    alt = spec.get("description") or f"A chart under {context.section}"
    return Picture("image/svg+xml", svg.encode(), alt, context.section)
