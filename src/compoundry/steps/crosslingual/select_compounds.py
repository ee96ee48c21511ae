"""Find one language's listed compounds in its space, discover others, and induce vectors for rare ones."""

from compoundry.corpus.lemmas import Lemmatiser
from compoundry.corpus.vocabulary_storage import load_vocabulary
from compoundry.spaces.space import Space
from compoundry.splitting.discovery import count_word_classes, discover_compounds
from compoundry.steps.job import Job, StepParameters
from compoundry.studies.crosslingual.discovered_items import append_discovered_items
from compoundry.studies.crosslingual.items import assign_roles, build_compound_items
from compoundry.studies.crosslingual.observed_vectors import (
    SpaceCorpus,
    find_observed_vectors,
    require_used_items,
)


class Parameters(StepParameters):
    language: str
    dictionary: str | None
    induce_from: int | None
    discover_compounds: bool
    window: int
    folds: int
    seed: int


def run_step(job: Job[Parameters]) -> None:
    parameters = job.parameters
    space_store = job.get_store("space")
    space = Space.load(space_store)
    vocabulary = load_vocabulary(job.get_store("vocabulary"))
    corpus = None
    if job.inputs["shards"]:
        corpus = SpaceCorpus(
            job.open_stream(), vocabulary, space_store.load_array("counts"), parameters.window
        )
    lemmatiser = Lemmatiser(parameters.dictionary)
    compounds = job.load_list("compounds", "compound", "first", "second")
    items = build_compound_items(compounds, vocabulary, space.has_words)
    if parameters.discover_compounds:
        class_counts = count_word_classes(corpus.stream, len(vocabulary.words)) if corpus else None
        discovered = discover_compounds(space.words, vocabulary, class_counts)
        items = append_discovered_items(items, discovered, lemmatiser.get_base_form)
    items, observed = find_observed_vectors(items, space, corpus, parameters.induce_from)
    require_used_items(items, parameters.language)

    ratings = job.load_list("rated_pairs", "modifier", "head")
    modifiers = vocabulary.normalise(ratings["modifier"])
    heads = vocabulary.normalise(ratings["head"])
    rated_pairs = set(zip(modifiers, heads, strict=True))
    items = assign_roles(items, lemmatiser.get_base_form, rated_pairs, parameters.folds, parameters.seed)
    job.output.save(items=items, observed=observed)
