"""Batch size, progress messages and the summary of a call that scores many rows."""

import sys
import time
from collections import Counter

import pandas as pd

from compoundry.scoring.stored_model import COUNTS

#: Rows per batch, which keeps the reference run below 2 GB of address space.
BATCH_SIZE = 10_000
_PROGRESS_INTERVAL_SECONDS = 10


class ScoringProgress:
    """Counts the scored rows, and reports their number on standard error during a long call."""

    def __init__(self) -> None:
        self.row_count = 0
        self.note_count = 0
        self._space_counts: Counter[str] = Counter()
        self._start_time = self._report_time = time.monotonic()

    def update(self, columns: pd.DataFrame) -> None:
        """Count one batch of added `columns`."""
        self.row_count += len(columns)
        self.note_count += int((columns["note"] != "").sum())
        if "space" in columns:
            self._space_counts.update(columns["space"].tolist())
        now = time.monotonic()
        if now - self._report_time >= _PROGRESS_INTERVAL_SECONDS:
            self._report_time = now
            print(f"Scored {self.row_count:,} rows in {now - self._start_time:.0f} s.", file=sys.stderr)

    def describe_mixed_spaces(self, option_format: str) -> str | None:
        """Return a warning if the rows were measured in more than one space.

        `option_format` turns the name of a space into the option that selects it.
        """
        if len(self._space_counts) < 2:
            return None
        shares = " and ".join(f"{count:,} in {space}" for space, count in self._space_counts.items())
        larger_space = next(label for label in self._space_counts if label != COUNTS).split()[0]
        return (
            f"The rows were measured in different spaces ({shares}; see the column `space`), whose values are "
            f"not comparable. For one scale in all rows, use {option_format.format(larger_space)}."
        )
