"""index.html, which lists an output folder's runs; and a page that leads to each series' newest."""

from pathlib import Path

from casebook.publish.series import Run, series_of
from casebook.publish.store import Store, read_run

TEMPLATES = Path(__file__).parent / "templates"
SIGNATURE = '<meta name="generator" content="Casebook index">'
PICTURES = 40  # older series are listed without theirs, to keep the page small


def is_foreign(path: Path) -> bool:
    return path.exists() and not (
        path.is_file() and SIGNATURE.encode() in path.read_bytes()
    )


def rebuild(store: Store) -> list[str]:
    """Rewrite our pages, and none of anyone else's. Returns the unreadable run folders."""
    import jinja2

    loader = jinja2.FileSystemLoader(TEMPLATES)
    environment = jinja2.Environment(loader=loader, autoescape=True)
    environment.globals["signature"] = SIGNATURE
    with store.lock("index.html"):
        records = {
            path.parent: read_run(path.parent)
            for path in store.out.glob("[!.]*/run.json")
        }
        runs = [Run(folder, record) for folder, record in records.items() if record]
        series = series_of(runs)
        latest = environment.get_template("latest.html.j2")
        pages = {each.page: latest.render(run=each.runs[0]) for each in series}
        pages["index.html"] = environment.get_template("index.html.j2").render(
            series=series,
            failures=store.failures([run.record for run in runs]),
            pictures=PICTURES,
        )
        for path in store.out.glob("latest-*.html"):
            if path.name not in pages and not is_foreign(path):
                path.unlink()
        for name, page in pages.items():
            path = store.out / name
            if not (
                is_foreign(path) or (path.exists() and path.read_text("utf-8") == page)
            ):
                store.replace(path, page)
    return sorted(folder.name for folder, record in records.items() if not record)
