"""The inputs that the steps of the cross-lingual study share."""

from compoundry.composition.cross_fitting import CrossFittedModel
from compoundry.composition.storage import load_parameters
from compoundry.spaces.alignment_storage import load_mappings
from compoundry.spaces.space import Space
from compoundry.steps.job import Job, StepParameters
from compoundry.studies.crosslingual.items import find_evaluated_items
from compoundry.studies.crosslingual.study import LanguageData, Study
from compoundry.utils.item_status import select_used_rows


class StudyParameters(StepParameters):
    """The settings that `load_study` needs."""

    languages: list[str]
    train_on: str
    seed: int


def load_study(job: Job[StudyParameters]) -> Study:
    """Load the inputs `spaces`, `compounds` and `alignment`."""
    parameters = job.parameters
    alignment_store = job.get_store("alignment")
    space_stores = job.get_stores_by_language("spaces", parameters.languages)
    anchor_rows = (alignment_store / "anchors").load_arrays()
    languages = {}
    for code, store in job.get_stores_by_language("compounds", parameters.languages).items():
        items, observed = select_used_rows(store.load_frame("items")), store.load_array("observed")
        mask = find_evaluated_items(items)
        languages[code] = LanguageData(
            code=code,
            space=Space.load(space_stores[code]),
            items=items[mask],
            observed=observed[mask],
            anchors=anchor_rows[code],
            basis_size=alignment_store.load_value("basis"),
            discovered=None if mask.all() else (items[~mask], observed[~mask]),
        )
    return Study(languages, parameters.train_on, load_mappings(alignment_store), parameters.seed)


def load_models(job: Job[StudyParameters], study: Study) -> dict[str, CrossFittedModel]:
    """Load the fitted model of each method from the input `methods`."""
    store = job.get_store("methods")
    return {method: load_parameters(store / method, model) for method, model in study.build_models().items()}
