"""The log-probabilities and hidden states that a causal language model gives to continuations of a prompt."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from compoundry.errors import InputError
from compoundry.neural.config import PretrainedModelConfig
from compoundry.neural.loading import MAX_TOKEN_COUNT, load_model
from compoundry.neural.prefix_tree import PrefixTree, iter_prefix_trees
from compoundry.utils.arrays import Array, normalise_rows

#: A larger tree repeats the prompt less often, but the time of attention grows with its square.
_TREE_NODE_COUNT = 512


class Readings(NamedTuple):
    """One row for each continuation."""

    #: One column for each segment: its log-probability, given the prompt and the earlier segments.
    log_probabilities: Array
    #: One column for each segment.
    token_counts: Array
    #: The states from which the last token is predicted: one unit vector for each layer, concatenated.
    states: Array


class _LayerReached(Exception):
    """Ends a forward pass early. Its argument is the input of the layer."""


def _stop_forward_pass(layer: Any, inputs: tuple[Any, ...]) -> None:
    raise _LayerReached(inputs[0])


class LanguageModel:
    """A causal language model."""

    def __init__(self, config: PretrainedModelConfig):
        self._network, self._tokeniser, self.config = load_model(config, "AutoModelForCausalLM")
        self._require_tree_attention()

    def _require_tree_attention(self) -> None:
        """Raise `InputError` if a node's state depends on nodes that are not its ancestors, as in recurrent models."""
        tree = PrefixTree(tokens=np.array([10, 11, 12, 11]), parents=np.array([-1, 0, 0, 0]), paths={})
        message = "does not support custom attention masks and positions. Choose another `language_model`."
        try:
            states = self._run_network(tree, np.array([0])).hidden_states[-1][0].numpy()
        except (TypeError, ValueError, RuntimeError) as error:
            raise InputError(message, self.config.name) from error
        # The nodes 1 and 3 have the same token and the same parent.
        if np.linalg.norm(states[1] - states[3]) > 1e-4 * np.linalg.norm(states[1]):
            raise InputError(message, self.config.name)

    def _run_network(self, tree: PrefixTree, logit_nodes: Array) -> Any:
        """Return the hidden states of all nodes of `tree`, and the logits of `logit_nodes`."""
        import torch

        is_ancestor = torch.from_numpy(tree.compute_ancestor_mask())
        with torch.inference_mode():
            return self._network(
                torch.tensor(tree.tokens)[None],
                attention_mask=torch.where(is_ancestor, 0.0, -torch.inf)[None, None],
                position_ids=is_ancestor.sum(dim=1)[None] - 1,
                logits_to_keep=torch.tensor(logit_nodes),
                output_hidden_states=True,
                use_cache=False,
            )

    def _tokenise(self, text: str) -> list[int]:
        return self._tokeniser(text, add_special_tokens=False).input_ids

    def _tokenise_segments(self, segments: Iterable[str]) -> dict[str, list[int]]:
        return {segment: self._tokenise(segment)[:MAX_TOKEN_COUNT] for segment in set(segments)}

    def _get_layer_index(self, depth: float) -> int:
        return int(depth * self._network.config.num_hidden_layers)

    def _compute_layer_inputs(self, tree: PrefixTree, layer_index: int) -> Array:
        """Return the states of all nodes of `tree` after `layer_index` layers, without running the others."""
        import torch

        layers = next(
            module
            for module in self._network.modules()
            if isinstance(module, torch.nn.ModuleList)
            and len(module) == self._network.config.num_hidden_layers
        )
        try:
            with layers[layer_index].register_forward_pre_hook(_stop_forward_pass):
                output = self._run_network(tree, np.array([0]))
        except _LayerReached as interruption:
            return interruption.args[0][0].numpy()
        return output.hidden_states[layer_index][0].numpy()

    def encode(self, prompt: str, texts: Sequence[str], layer_depth: float) -> Array:
        """Return the unit-length state of the last token of each of `texts` after `prompt`.

        `layer_depth` is a share of the model's depth, below one.
        """
        prompt_tokens, text_tokens = self._tokenise(prompt), self._tokenise_segments(texts)
        states = np.empty((len(texts), self._network.config.hidden_size), np.float32)
        for tree in iter_prefix_trees(
            [prompt_tokens + text_tokens[text] for text in texts], _TREE_NODE_COUNT
        ):
            node_states = self._compute_layer_inputs(tree, self._get_layer_index(layer_depth))
            states[list(tree.paths)] = node_states[[path[-1] for path in tree.paths.values()]]
        return normalise_rows(states)

    def read_continuations(
        self, prompt: str, continuations: Sequence[Sequence[str]], layer_depths: Sequence[float] = ()
    ) -> Readings:
        """Read each of `continuations` after `prompt`. A prefix that several share is computed once.

        Parameters
        ----------
        prompt : str
            The text that precedes every continuation. It is not scored.
        continuations : sequence of sequences of str
            Each has the same number of non-empty segments, which are tokenised separately.
        layer_depths : sequence of float
            The layers whose states are returned, as shares of the model's depth.
        """
        segment_tokens = self._tokenise_segments(segment for row in continuations for segment in row)
        token_counts = np.array([[len(segment_tokens[segment]) for segment in row] for row in continuations])
        targets = [[token for segment in row for token in segment_tokens[segment]] for row in continuations]
        prompt_tokens = self._tokenise(prompt)
        # The last token is only predicted, so the network does not read it.
        sequences = [prompt_tokens + tokens[:-1] for tokens in targets]

        layers = [self._get_layer_index(depth) for depth in layer_depths]
        log_probabilities = np.empty(token_counts.shape, np.float32)
        states = np.empty((len(targets), len(layers), self._network.config.hidden_size), np.float32)
        for tree in iter_prefix_trees(sequences, _TREE_NODE_COUNT):
            rows = list(tree.paths)
            predicting_nodes = np.concatenate([tree.paths[row][len(prompt_tokens) - 1 :] for row in rows])
            logit_nodes, logit_rows = np.unique(predicting_nodes, return_inverse=True)
            output = self._run_network(tree, logit_nodes)
            target_tokens = np.concatenate([targets[row] for row in rows])
            token_scores = output.logits[0].log_softmax(dim=1).numpy()[logit_rows, target_tokens]
            counts = token_counts[rows].ravel()
            segment_scores = np.add.reduceat(token_scores, counts.cumsum() - counts)
            log_probabilities[rows] = segment_scores.reshape(len(rows), -1)
            last_nodes = [tree.paths[row][-1] for row in rows]
            for index, layer in enumerate(layers):
                states[rows, index] = normalise_rows(output.hidden_states[layer][0].numpy()[last_nodes])
        return Readings(log_probabilities, token_counts, states.reshape(len(targets), -1))
