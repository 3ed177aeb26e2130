"""The computed prose and tables of a report on small images."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from casebook.cases.digits import plots as gallery
from casebook.cases.digits.datasets import ImageSet
from casebook.cases.digits.preparation import NewPictures
from casebook.show.prose import count, finding, join, say
from casebook.show.tables import table

MOST_CLASSES, MOST_MISTAKES = 10, 24


@dataclass(frozen=True)
class Reading:
    classes: list[str]
    are_digits: bool
    origin: str

    @property
    def title(self) -> str:
        if self.origin.startswith("MNIST,"):
            return "MNIST: reading postal codes"
        return f"Reading the {self.item}s in {self.origin}"

    @property
    def item(self) -> str:
        return "digit" if self.are_digits else "image"

    def names(self, labels: Iterable[int]) -> list[str]:
        return [self.classes[label] for label in labels]

    def data(
        self, found: ImageSet, training: tuple[int, ...], test: tuple[int, ...]
    ) -> None:
        dropped = found.rows_read - len(found.labels)
        say(
            "We read {images} in {classes} from {origin}.{dropped}",
            images=count(found.rows_read, "image"),
            classes=count(len(self.classes), "class"),
            origin=self.origin,
            dropped=f" Left out as repeated or unlabelled: {dropped:,}."
            * (dropped > 0),
        )
        shapes = pd.DataFrame(
            [training, test],
            pd.Index(["Training", "Test"], name="Part"),
            ["Images", "Height", "Width"],
        )
        table(shapes, "The shapes of the two arrays.")

    def first_rows(
        self, probabilities: np.ndarray, truth: np.ndarray, rows: int = 6
    ) -> None:
        labels = {
            "Predicted": self.names(probabilities[:rows].argmax(1)),
            "True": self.names(truth[:rows]),
        }
        chances = pd.DataFrame(probabilities[:rows], columns=self.classes).iloc[
            :, :MOST_CLASSES
        ]
        frame = pd.concat([pd.DataFrame(labels), chances], axis=1).rename(
            lambda row: row + 1
        )
        table(
            frame.rename_axis("Image"),
            "The first test images, and the probability given to each class.",
            ".2f",
        )

    def board(
        self, board: pd.DataFrame, seconds: Mapping[str, float], chosen: str
    ) -> None:
        columns = {
            "Validation": board["validation_accuracy"],
            "Test": board["accuracy"],
            "95% interval": [
                f"{low:.2%} to {high:.2%}"
                for low, high in zip(board["low"], board["high"])
            ],
            "Parameters": board["parameters"],
            "Training, s": board.index.map(dict(seconds)),
        }
        formats = {"Validation": ".2%", "Test": ".2%", "Training, s": ".0f"}
        caption = "Accuracy, size and training time. The chosen model is marked."
        table(pd.DataFrame(columns).rename_axis("Model"), caption, formats, mark=chosen)

    def postal(self, postal: Mapping[str, float]) -> None:
        if postal["sorted"]:
            say("The cut-off is a confidence of {cut:.1%}.", cut=postal["cut_off"])
        else:
            say(
                "No cut-off kept errors that low, so every letter would go to a person."
            )

    def pictures(
        self, new: NewPictures, predictions: pd.DataFrame, spelled: list[str]
    ) -> None:
        names = predictions["prediction"].map(dict(zip(spelled, self.classes)))
        read = [
            "blank" if blank else f"{name} ({confidence:.0%})"
            for blank, name, confidence in zip(
                new.blank, names, predictions["confidence"]
            )
        ]
        labels = [f"{answer}\n{source}" for answer, source in zip(read, new.sources)]
        caption = "Left: the picture. Right: what the network saw. Below: its answer and confidence."
        if len(read) > len(new.originals):
            caption += f" The first {len(new.originals)} of {len(read):,}."
        gallery.side_by_side(new.originals, new.seen, labels, "Your pictures", caption)
        frame = pd.DataFrame({"Read as": read}, pd.Index(new.sources, name="Source"))
        table(
            frame,
            "The answers, which are also in predictions.csv.",
            most=len(new.originals),
        )

    def mistakes(
        self, images: np.ndarray, truth: np.ndarray, probabilities: np.ndarray
    ) -> None:
        guesses, confidence = probabilities.argmax(1), probabilities.max(1)
        wrong = np.flatnonzero(guesses != truth)
        worst = wrong[np.argsort(-confidence[wrong], kind="stable")][:MOST_MISTAKES]
        if len(worst):
            pairs = zip(self.names(truth[worst]), self.names(guesses[worst]))
            labels = [
                f"{true}{' ' if self.are_digits else chr(10)}→ {guess}"
                for true, guess in pairs
            ]
            caption = (
                f"{len(worst)} of its {count(len(wrong), 'mistake')} on the test images: true "
                "label → what it read."
            )
            gallery.tiles(
                images[worst], labels, "The most confident mistakes", caption, columns=6
            )

    def findings(
        self,
        board: pd.DataFrame,
        chosen: str,
        confusion: pd.DataFrame,
        postal: Mapping[str, float] | None,
        predictions: pd.DataFrame | None,
    ) -> str:
        """Show the first screen's prose, and return its one-line headline."""
        best, counts = board.loc[chosen], confusion.to_numpy()
        finding(
            "**The {model} reads {best[accuracy]:.2%} of unseen {item}s correctly** (95% interval "
            "{best[low]:.2%} to {best[high]:.2%}): {errors} in {total:,}.",
            lead=True,
            model=chosen.lower(),
            best=best,
            item=self.item,
            errors=count(counts.sum() - counts.trace(), "mistake"),
            total=counts.sum(),
        )
        if postal:
            finding(
                "**{p[codes_right]:.1%} of five-digit codes would be read wholly right.**"
                + (
                    " If unsure letters go to a person, {p[sorted]:.1%} are sorted by machine, and "
                    "{p[wrong]:.2%} of those are sent wrong, against a target of {p[allowed]:.2%}."
                    if postal["sorted"]
                    else " No letter can be sorted by machine within {p[allowed]:.2%} of errors."
                ),
                p=postal,
            )
        others = board.drop(chosen).iloc[::-1]
        finding(
            "**For comparison,** {others}. The choice was made on validation images.",
            others=join(
                f"the {name.lower()} scores {score:.2%}"
                for name, score in others["accuracy"].items()
            ),
        )
        errors = counts - np.diag(counts.diagonal())
        if errors.any():
            guess, true = np.unravel_index(errors.argmax(), errors.shape)
            finding(
                "**Its commonest mistake** is to read “{true}” as “{guess}”, {times}.",
                true=self.classes[true],
                guess=self.classes[guess],
                times=count(errors.max(), "time"),
            )
        if predictions is not None:
            blank = int(predictions["confidence"].isna().sum())
            finding(
                "**Your pictures:** {read:,} read, {blank:,} blank.",
                read=len(predictions) - blank,
                blank=blank,
            )
        tested = count(counts.sum(), f"test {self.item}")
        return f"{chosen}: {best['accuracy']:.2%} of {tested} read correctly."
