"""The parameters, files and threads that a rule passes to its step."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Generic, TypeVar

import pandas as pd
from pydantic import BaseModel, ConfigDict

from compoundry.corpus.tokens import Stream
from compoundry.io.store import Store


class StepParameters(BaseModel):
    """The settings of one step. A step sees no others, so no setting can change a result without a rerun."""

    model_config = ConfigDict(extra="forbid", frozen=True)


ParametersT = TypeVar("ParametersT", bound=StepParameters, covariant=True)


@dataclass(frozen=True)
class Job(Generic[ParametersT]):
    """One execution of a step."""

    parameters: ParametersT
    #: The rule's named inputs.
    inputs: dict[str, list[str]]
    #: Temporary paths, each of which becomes the rule's output of that name once the step has succeeded.
    outputs: dict[str, Path]
    thread_count: int
    #: The rule's name and wildcards, for progress messages and checkpoint names.
    label: str
    #: Outlives the job, and holds checkpoints.
    state_directory: Path
    code_checksum: str

    @property
    def output(self) -> Store:
        """The rule's output named `directory`."""
        return Store(self.outputs["directory"])

    def get_stores(self, name: str) -> list[Store]:
        """Return the directories of the input `name`."""
        return [Store(path) for path in self.inputs[name]]

    def get_store(self, name: str) -> Store:
        """Return the only directory of the input `name`."""
        return self.get_stores(name)[0]

    def get_stores_by_language(self, name: str, languages: Sequence[str]) -> dict[str, Store]:
        """Return the directories of the input `name`, which has one for each of `languages`."""
        return dict(zip(languages, self.get_stores(name), strict=True))

    def load_list(self, name: str, *columns: str) -> pd.DataFrame:
        """Return the user's table in the input `name`, or an empty one with `columns` if the config names none."""
        if not self.inputs[name]:
            return pd.DataFrame(columns=columns, dtype=str)
        return self.get_store(name).load_frame("list")

    def open_stream(self) -> Stream:
        """Return the corpus in the inputs `shards` and `vocabulary`."""
        from compoundry.corpus.shards import open_stream  # slow to import, and most steps read no corpus

        return open_stream(self.get_stores("shards"), self.get_store("vocabulary"))
