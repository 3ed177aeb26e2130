"""The `casebook` command. Each subcommand imports what it needs, so that help comes at once."""

import gc
import io
import signal
import sys
from pathlib import Path
from typing import Any

import click

from casebook.errors import InputError
from casebook.runtime import collect_garbage_seldom

FOLDER = click.Path(file_okay=False, path_type=Path)
PAIRS: dict[str, Any] = {"nargs": 2, "multiple": True, "metavar": "NAME VALUE"}


class Commands(click.Group):
    """Exit codes: 0 done, 2 bad parameters or input, 1 any other failure, 130 interrupted."""

    def main(self, *arguments: Any, **options: Any) -> Any:
        # On Windows click would expand even a quoted glob, and a parameter takes it whole.
        options["windows_expand_args"] = False
        return super().main(*arguments, **options)

    def invoke(self, ctx: click.Context) -> Any:
        for name in ("SIGINT", "SIGTERM", "SIGHUP"):
            number = getattr(signal, name, None)
            if number and not (
                name == "SIGHUP" and signal.getsignal(number) == signal.SIG_IGN
            ):
                signal.signal(number, signal.default_int_handler)
        if isinstance(sys.stdout, io.TextIOWrapper):
            # A scheduler's locale may be ASCII.
            sys.stdout.reconfigure(errors="backslashreplace")
        try:
            return super().invoke(ctx)
        except InputError as error:
            message, code = str(error), 2
        except OSError as error:
            message, code = f"{error.filename or 'Cannot write'}: {error.strerror}.", 1
        except KeyboardInterrupt:
            message, code = "Interrupted. Earlier reports are untouched.", 130
        click.echo(message, err=True)
        ctx.exit(code)


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="casebook")
def main() -> None:
    """Run notebooks with parameters, and publish each as one offline HTML report."""


@main.command()
@click.argument("targets", nargs=-1, metavar="[CASE | PARAMS_FILE]...")
@click.option(
    "-f", "files", multiple=True, type=Path, metavar="FILE", help="A parameter file."
)
@click.option("-p", "pairs", **PAIRS, help="A parameter.")
@click.option("-r", "texts", **PAIRS, help="One that stays text, if it has no type.")
@click.option(
    "--each",
    nargs=2,
    multiple=True,
    metavar="NAME VALUES",
    help="A run for each of a,b,c or of the dates FIRST..LAST, a week apart unless /DAYS follows.",
)
@click.option(
    "--out",
    type=FOLDER,
    default="reports/runs",
    show_default=True,
    help="Where to write.",
)
@click.option(
    "--jobs",
    type=click.IntRange(1),
    help="Runs at once. [default: by cores and memory]",
)
@click.option(
    "--pdf",
    is_flag=True,
    help="Also write report.pdf, through Chrome, Chromium or Edge.",
)
@click.option("--force", is_flag=True, help="Run even if nothing has changed.")
def run(
    targets: tuple[str, ...],
    files: tuple[Path, ...],
    pairs: tuple[tuple[str, str], ...],
    texts: tuple[tuple[str, str], ...],
    each: tuple[tuple[str, str], ...],
    out: Path,
    jobs: int | None,
    pdf: bool,
    force: bool,
) -> None:
    """Execute notebooks and render their reports. With no case named, all that need no input."""
    from casebook.publish.plan import plan

    planned = plan(targets, files, pairs, each, texts)

    from casebook.publish.terminal import publish

    # jsonschema would spend most of a second on this grammar, for a format that no notebook uses.
    sys.modules.setdefault("rfc3987_syntax", None)  # type: ignore[arg-type]
    collect_garbage_seldom()
    code = publish(planned, out.expanduser(), jobs, pdf, force)
    gc.freeze()  # or Python sweeps every module on its way out
    raise SystemExit(code)


@main.command("list")
@click.argument("case", required=False)
def list_cases(case: str | None) -> None:
    """Show the cases, with their parameters, defaults and help."""
    from casebook.parameters import as_text
    from casebook.publish import catalog

    for each in [catalog.case_named(case)] if case else catalog.cases().values():
        click.echo(f"{click.style(each.name, bold=True)}  {each.title}")
        for p in each.declared.values():
            default = p.formula or as_text(p.default) or "(empty)"
            default = "(required)" if p.is_required else default
            click.echo(f"  {p.name}: {p.type_name} = {default}")
            click.secho(f"      {p.help}", dim=True)
        variants = catalog.variants_of(each)
        click.echo(f"  Variants: {', '.join(variants) or 'none'}\n")


@main.command()
@click.argument("case")
@click.option(
    "--out",
    type=FOLDER,
    default=".",
    help="Where to write the notebooks and their data.",
)
def teach(case: str, out: Path) -> None:
    """Write a lesson's student and solution notebooks, which run without Casebook."""
    from casebook.publish.teach import write_lesson

    for path in write_lesson(case, out):
        click.echo(path)
    click.echo("Hold back the solutions, and hand out the rest.", err=True)


@main.command()
@click.argument("folder", type=FOLDER, default=".", metavar="DIR")
def init(folder: Path) -> None:
    """Make an editable copy of notebooks/ and params/. Existing files are left alone."""
    from casebook.publish import catalog

    written, kept = catalog.copy_bundled(folder)
    click.echo(
        f"Wrote {len(written)} files, and left {len(kept)} that were already there."
    )
    click.echo(f"In {folder}, `casebook run` now uses these notebooks.")
