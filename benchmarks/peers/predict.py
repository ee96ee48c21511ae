"""All packaged predictions for a sample of rated pairs: ours against plain batched transformers passes.

Both use the same models, prompts and regression weights, in float32, and their predictions must agree. The peer reads
each distinct text once, in padded batches of similar length. The full benchmark adds a peer that also keeps the
prompt in a key-value cache. Loading the models is not timed.
"""

import sys
from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial
from typing import Any

import numpy as np
import pandas as pd
from harness import BenchmarkOptions, Comparison, Implementation, measure_implementation

from compoundry.neural.config import PretrainedModelConfig
from compoundry.neural.language_model import Readings
from compoundry.prediction import sources
from compoundry.scoring.ratings import compute_packaged_columns
from compoundry.utils.arrays import Array, normalise_rows

BATCH_SIZE = 32
#: The largest permitted difference of two predictions, as a share of the largest value in their column.
TOLERANCE = 1e-3


class _PlainModel:
    def __init__(self, config: PretrainedModelConfig, auto_class_name: str):
        import transformers

        transformers.logging.disable_progress_bar()
        revision = config.revision
        self.tokeniser = transformers.AutoTokenizer.from_pretrained(config.name, revision=revision)
        auto_class = getattr(transformers, auto_class_name)
        self.network = auto_class.from_pretrained(config.name, revision=revision, dtype="float32")
        self.network.requires_grad_(False)

    def iter_batches(self, sequences: Sequence[list[int]]) -> Iterator[tuple[list[int], Any, Any]]:
        """Yield the indices, right-padded tokens and attention mask of each batch."""
        import torch

        order = sorted(range(len(sequences)), key=lambda index: len(sequences[index]))
        for start in range(0, len(order), BATCH_SIZE):
            indices = order[start : start + BATCH_SIZE]
            rows = [torch.tensor(sequences[index]) for index in indices]
            tokens = torch.nn.utils.rnn.pad_sequence(rows, batch_first=True, padding_value=-1)
            yield indices, tokens.clamp(min=0), (tokens >= 0).long()


class _PlainEncoder(_PlainModel):
    def encode(self, texts: Sequence[str]) -> Array:
        distinct_texts, vectors = sorted(set(texts)), {}
        for indices, tokens, mask in self.iter_batches(self.tokeniser(distinct_texts).input_ids):
            sums = (self.network(tokens, attention_mask=mask).last_hidden_state * mask[..., None]).sum(dim=1)
            vectors |= {distinct_texts[index]: row for index, row in zip(indices, sums.numpy(), strict=True)}
        return normalise_rows(np.array([vectors[text] for text in texts]))


class _PlainLanguageModel(_PlainModel):
    def __init__(self, config: PretrainedModelConfig, caches_prompt: bool):
        super().__init__(config, "AutoModelForCausalLM")
        self.caches_prompt = caches_prompt

    def tokenise(self, text: str) -> list[int]:
        return self.tokeniser(text, add_special_tokens=False).input_ids

    def iter_outputs(
        self, network: Any, prompt: str, texts: list[str]
    ) -> Iterator[tuple[int, Any, int, int]]:
        """Yield each text's index, the output of its batch, its row in the batch and its number of input tokens."""
        import torch

        prompt_tokens = self.tokenise(prompt)
        cached_count = len(prompt_tokens) - 1 if self.caches_prompt else 0
        sequences = [prompt_tokens[cached_count:] + self.tokenise(text) for text in texts]
        for indices, tokens, mask in self.iter_batches(sequences):
            arguments: dict[str, Any] = {"use_cache": False}
            if cached_count:
                key_values = self.network.base_model(torch.tensor([prompt_tokens[:cached_count]])).cache
                key_values.batch_repeat_interleave(len(indices))
                arguments = {"cache": key_values}
                mask = torch.nn.functional.pad(mask, (cached_count, 0), value=1)
            output = network(tokens, attention_mask=mask, output_hidden_states=True, **arguments)
            yield from ((index, output, row, len(sequences[index])) for row, index in enumerate(indices))

    def get_state(self, output: Any, row: int, position: int, depth: float) -> Array:
        layer_index = int(depth * self.network.config.num_hidden_layers)
        state = output.hidden_states[layer_index][row, position].numpy()
        return state / np.linalg.norm(state)

    def encode(self, prompt: str, texts: Sequence[str], layer_depth: float) -> Array:
        distinct_texts = sorted(set(texts))
        states = {
            distinct_texts[index]: self.get_state(output, row, length - 1, layer_depth)
            for index, output, row, length in self.iter_outputs(
                self.network.base_model, prompt, distinct_texts
            )
        }
        return np.array([states[text] for text in texts])

    def read_continuations(
        self, prompt: str, continuations: Sequence[tuple[str, ...]], layer_depths: Sequence[float] = ()
    ) -> Readings:
        distinct_rows, readings = sorted(set(continuations)), {}
        for index, output, row, length in self.iter_outputs(
            self.network, prompt, list(map("".join, distinct_rows))
        ):
            segments = list(map(self.tokenise, distinct_rows[index]))
            targets, counts = np.concatenate(segments), list(map(len, segments))
            logits = output.logits[row, length - len(targets) - 1 : length - 1]
            scores = logits.log_softmax(dim=1).numpy()[np.arange(len(targets)), targets]
            readings[distinct_rows[index]] = (
                [part.sum() for part in np.split(scores, np.cumsum(counts)[:-1])],
                counts,
                np.ravel([self.get_state(output, row, length - 2, depth) for depth in layer_depths]),
            )
        return Readings(*map(np.array, zip(*(readings[row] for row in continuations), strict=True)))


def _load_pairs(options: BenchmarkOptions) -> pd.DataFrame:
    ratings = pd.read_csv(options.data / "data" / "graves2013" / "karma_police.csv", keep_default_na=False)
    sample = ratings.sample(48 if options.quick else 144, random_state=options.seed)
    modifiers, heads = sample["word1"], sample["word2"]
    return pd.DataFrame({"modifier": modifiers, "head": heads, "compound": modifiers + " " + heads})


def _prepare_compoundry(options: BenchmarkOptions) -> Callable[[], Any]:
    compute_packaged_columns(pd.DataFrame({"modifier": ["tea"], "head": ["cup"], "compound": ["teacup"]}))
    return partial(compute_packaged_columns, _load_pairs(options))


def _prepare_transformers(options: BenchmarkOptions, caches_prompt: bool) -> Callable[[], Any]:
    # Each implementation has its own process, so this affects no other.
    sources.load_language_model = cache(partial(_PlainLanguageModel, caches_prompt=caches_prompt))
    sources.load_encoder = cache(partial(_PlainEncoder, auto_class_name="AutoModel"))
    return _prepare_compoundry(options)


def _compare_predictions(
    options: BenchmarkOptions, is_reference: bool, table: pd.DataFrame
) -> dict[str, float]:
    """Store the predictions if `is_reference`, and return their largest relative difference from the stored ones."""
    values, path = table.select_dtypes(float).to_numpy(), options.scratch / "predictions.npy"
    if is_reference:
        np.save(path, values)
    differences = np.abs(values - np.load(path)) / np.abs(values).max(axis=0)
    return {"mean_plausibility": table["plausibility"].mean(), "max_difference": differences.max()}


def compare(options: BenchmarkOptions) -> Comparison:
    """Measure all implementations on the same pairs, and exit if their predictions differ."""
    preparations = {"plain transformers": partial(_prepare_transformers, options, caches_prompt=False)}
    if not options.quick:
        preparations["with a cached prompt"] = partial(_prepare_transformers, options, caches_prompt=True)
    preparations["compoundry"] = partial(_prepare_compoundry, options)
    peer, *others, ours = (
        measure_implementation(
            Implementation(name, prepare, partial(_compare_predictions, options, index == 0))
        )
        for index, (name, prepare) in enumerate(preparations.items())
    )
    task = f"five ratings for {len(_load_pairs(options)):,} pairs, {options.threads} thread(s)"
    comparison = Comparison(task, ours, peer, others)
    if not all(run.quality["max_difference"] <= TOLERANCE for run in (ours, *others)):
        sys.exit(f"{comparison}\nThe predictions differ by more than {TOLERANCE} of their scale.")
    return comparison
