"""Heat maps of days by hours as HTML tables, so that each cell can be asked for its values."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import matplotlib as mpl
from markupsafe import Markup

from casebook.show import prose

SHADES = [mpl.colors.to_hex(mpl.colormaps["Oranges"](step / 10)) for step in range(10)]
DARK_FROM = 6
# Its shade, whether it has a dot, then values for the readout.
Cell = Sequence[object] | None

# JupyterLab does not have the report's style sheet.
STYLE = Markup("""<style>
.map table { width: 100%; table-layout: fixed; border-collapse: separate; border-spacing: 1px; }
.map :is(th, td) { min-width: 0; padding: 0; border: 0; font-size: .72rem; line-height: 1.15rem; }
.map tr > :first-child { width: 3.3rem; white-space: nowrap; }
.map thead th { font-weight: 400; text-align: left; }
.map td { text-align: center; }
</style>""")


@dataclass(frozen=True)
class WeekMap:
    """`readout` and `brief` are templates, in which `{0}`, `{1}`... are a cell's values."""

    days: Sequence[str]
    # 24 cells for each day; None where there is nothing.
    panels: Mapping[str, Sequence[Cell]]
    readout: str
    brief: str
    noun: str


def week_map(
    week: WeekMap, shown: int, title: str, scale: tuple[str, str], caption: str
) -> None:
    """The first `shown` panels. With JavaScript, the reader can choose any other."""
    script_data = {
        "panels": list(week.panels.items()),
        "shades": SHADES,
        "dark": DARK_FROM,
    }
    script_data |= {"readout": week.readout, "brief": week.brief, "noun": week.noun}
    swatches = Markup().join(
        Markup('<i style="background:{}"></i>').format(s) for s in SHADES
    )
    tables = [_table(week, name) for name in list(week.panels)[:shown]]
    layout = Markup(
        '<figure class="map {plain}" data-map=\'{data}\'>{style}<p class="title">{title}</p>'
        '{tables}<p class="scale">{scale[0]} {swatches} {scale[1]}</p>'
        "<figcaption>{caption}</figcaption></figure>"
    )
    prose.publish(
        layout.format(
            plain=prose.NO_MATHS,
            data=json.dumps(script_data, separators=(",", ":")),
            style=STYLE,
            title=prose.labelled(title),
            tables=Markup().join(tables),
            scale=scale,
            swatches=swatches,
            caption=caption,
        ),
        text=f"{title}. {caption}",
        beside=True,
    )


def _table(week: WeekMap, name: str) -> Markup:
    hours = Markup('<th scope="col" colspan="3">{:02}</th>')
    rows = []
    for at, day in enumerate(week.days):
        cells = [
            _cell(week, cell) for cell in week.panels[name][24 * at : 24 * at + 24]
        ]
        rows.append(
            Markup('<tr><th scope="row">{}</th>{}</tr>').format(
                day, Markup().join(cells)
            )
        )
    return Markup(
        '<table tabindex="0"><caption>{}</caption><thead><tr><td></td>{}</tr></thead>'
        "<tbody>{}</tbody></table>"
    ).format(
        name, Markup().join(map(hours.format, range(0, 24, 3))), Markup().join(rows)
    )


def _cell(week: WeekMap, cell: Cell) -> Markup:
    if cell is None:
        return Markup("<td></td>")
    shade, has_dot, *values = cell
    assert isinstance(shade, int)
    return Markup('<td style="background:{};color:{}" title="{}">{}</td>').format(
        SHADES[shade],
        "#fff" if shade >= DARK_FROM else "#000",
        week.brief.format(*values),
        "•" if has_dot else "",
    )
