"""Store the alignment transforms and the compounds' aligned vectors, which scoring reads."""

from dataclasses import asdict

from compoundry.composition.storage import save_training
from compoundry.steps.crosslingual._inputs import StudyParameters, load_study
from compoundry.steps.job import Job
from compoundry.studies.crosslingual.study import METHODS


def run_step(job: Job[StudyParameters]) -> None:
    study = load_study(job)
    job.output.save(methods=METHODS)
    for alignment in dict.fromkeys(method.alignment for method in METHODS.values()):
        for code, evaluated in study.align_items(alignment).items():
            dataset = evaluated.extended or evaluated
            store = job.output / alignment / code
            (store / "transform").save(**asdict(study.transforms[alignment][code]))
            store.save(observed=dataset.data.observed)
            store.save(items=dataset.items[["compound_key", "count", "trains", "fold"]])
            save_training(store, dataset.data)
