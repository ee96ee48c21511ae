"""Select the anchors, and fit every alignment."""

from compoundry.corpus.vocabulary_storage import load_vocabulary
from compoundry.spaces.alignment_storage import save_mappings
from compoundry.spaces.space import Space
from compoundry.steps.job import Job, StepParameters
from compoundry.studies.crosslingual.anchors import fit_alignments, select_anchors
from compoundry.studies.crosslingual.translations import choose_anchors


class Parameters(StepParameters):
    languages: list[str]
    translated_languages: list[str]
    train_on: str
    second_level_anchors: int | None


def run_step(job: Job[Parameters]) -> None:
    parameters = job.parameters
    space_stores = job.get_stores_by_language("spaces", parameters.languages)
    vocabulary_stores = job.get_stores_by_language("vocabularies", parameters.languages)
    spaces = {code: Space.load(store) for code, store in space_stores.items()}
    vocabularies = {code: load_vocabulary(store) for code, store in vocabulary_stores.items()}
    anchor_list = job.load_list("anchors")
    if parameters.translated_languages:
        translations = job.get_stores_by_language("translations", parameters.translated_languages)
        compounds = job.get_stores_by_language("compounds", parameters.languages)
        anchor_list = choose_anchors(
            {code: store.load_frame("list") for code, store in translations.items()},
            spaces,
            vocabularies,
            {code: store.load_frame("items")["compound_key"] for code, store in compounds.items()},
            parameters.train_on,
        )
    anchors = select_anchors(anchor_list, spaces, vocabularies, parameters.second_level_anchors)
    save_mappings(job.output, fit_alignments(spaces, anchors, parameters.train_on))
    (job.output / "anchors").save(**anchors.rows)
    job.output.save(basis=anchors.basis_size)
    summary = {
        "crosslingual.anchors": len(anchors.rows[parameters.train_on]),
        "crosslingual.second_level_anchors": anchors.basis_size,
    }
    job.output.save_results({"anchors": anchors.table}, summary)
