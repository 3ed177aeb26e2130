"""Erlang C: how long requests wait when a number of people share one queue."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from casebook.learn.scores import ratio


@dataclass(frozen=True)
class Queue:
    handle_minutes: float  # that a person spends on a request, on average
    wait_seconds: float  # within which a request counts as answered in time

    def service(self, requests: ArrayLike, staff: ArrayLike) -> np.ndarray:
        """The share that is answered in time, at this many requests an hour."""
        load = np.asarray(requests, float) * self.handle_minutes / 60  # in erlangs
        staff = np.asarray(staff, float)
        spare = (staff - load).clip(0)
        # Erlang B, the chance that all are busy if nobody queues, is Poisson's pmf over its cdf.
        pmf = np.exp(special.xlogy(staff, load) - load - special.gammaln(staff + 1))
        blocked = ratio(pmf, special.pdtr(staff, load))
        must_wait = ratio(staff * blocked, spare + load * blocked)
        still_waiting = np.exp(-spare * self.wait_seconds / (60 * self.handle_minutes))
        # With no people to spare, the queue grows without end.
        return np.where(spare > 0, 1 - must_wait * still_waiting, 1.0 * (load == 0))

    def staff_for(self, scenarios: np.ndarray, service_level: float) -> np.ndarray:
        """For each row of equally likely request rates, the fewest people who reach the level.

        The level is a share of all requests, so a busy scenario counts for more.
        """
        # Rounding leaves few different rows, however many areas there are.
        rates, position = np.unique(scenarios.round(1), axis=0, return_inverse=True)
        load = rates.max(1) * self.handle_minutes / 60
        # We halve the gap between a number that is too few and one that is surely enough.
        too_few = np.full(len(rates), -1.0)
        enough = np.ceil(load + 10 * np.sqrt(load) + 10)
        while (enough - too_few > 1).any():
            middle = np.ceil((too_few + enough) / 2)
            answered = (rates * self.service(rates, middle[:, None])).sum(1)
            is_enough = answered >= service_level * rates.sum(1)
            enough = np.where(is_enough, middle, enough)
            too_few = np.where(is_enough, too_few, middle)
        return enough.astype(int)[position.ravel()]

    def service_reached(self, requests: ArrayLike, staff: ArrayLike) -> float:
        """The share of all these hours' requests that their staff would have answered in time."""
        requests = np.asarray(requests, float)
        return float(
            ratio((requests * self.service(requests, staff)).sum(), requests.sum())
        )
