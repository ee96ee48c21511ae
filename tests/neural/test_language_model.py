"""Small models of several architectures with random weights, against plain forward passes."""

import string

import numpy as np
import pytest

from compoundry.errors import InputError
from compoundry.neural.config import PretrainedModelConfig
from compoundry.neural.language_model import LanguageModel

torch = pytest.importorskip("torch", reason="needs the extra `neural`")
tokenizers = pytest.importorskip("tokenizers", reason="needs the extra `neural`")
transformers = pytest.importorskip("transformers", reason="needs the extra `neural`")
pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("neural")]
TOKEN_IDS = {character: index for index, character in enumerate(string.ascii_lowercase + " ")}


def save_model(directory, model_type, dtype=torch.float32, **settings):
    torch.manual_seed(0)
    settings |= {
        "hidden_size": 32,
        "num_hidden_layers": 4,
        "num_attention_heads": 4,
        "initializer_range": 0.2,
    }
    config = transformers.AutoConfig.for_model(model_type, vocab_size=len(TOKEN_IDS), **settings)
    transformers.AutoModelForCausalLM.from_config(config).to(dtype).save_pretrained(directory)
    tokeniser = tokenizers.Tokenizer(tokenizers.models.BPE(TOKEN_IDS, merges=[]))
    transformers.PreTrainedTokenizerFast(tokenizer_object=tokeniser).save_pretrained(directory)
    return PretrainedModelConfig(name=str(directory))


@pytest.mark.parametrize(
    ("model_type", "dtype", "settings"),
    [
        ("llama", torch.bfloat16, {"intermediate_size": 64}),
        ("gpt_neox", torch.float16, {"intermediate_size": 64}),
        ("gpt2", torch.float32, {}),
    ],
)
def test_readings_equal_plain_forward_passes(tmp_path, monkeypatch, model_type, dtype, settings):
    monkeypatch.setenv("COMPOUNDRY_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr("compoundry.neural.language_model._TREE_NODE_COUNT", 16)
    model = LanguageModel(save_model(tmp_path, model_type, dtype, **settings))
    network = transformers.AutoModelForCausalLM.from_pretrained(tmp_path, dtype=torch.float32)
    rows = [(" dog", " leash"), (" cat", "s"), (" dog", " house"), (" do", "g"), (" dog", " leash")]
    readings = model.read_continuations("the", rows, layer_depths=[0.25, 0.75])
    word_states = model.encode("the", ["".join(row) for row in rows], layer_depth=0.5)
    for index, (first, second) in enumerate(rows):
        tokens = torch.tensor([TOKEN_IDS[character] for character in "the" + first + second])
        with torch.inference_mode():
            output = network(tokens[None], output_hidden_states=True)
            states = torch.nn.functional.normalize(torch.cat(output.hidden_states), dim=2).numpy()
            scores = output.logits[0].log_softmax(dim=1)[range(2, len(tokens) - 1), tokens[3:]]
        expected_scores = [scores[: len(first)].sum(), scores[len(first) :].sum()]
        np.testing.assert_allclose(readings.log_probabilities[index], expected_scores, atol=1e-3)
        np.testing.assert_allclose(readings.states[index], states[[1, 3], -2].ravel(), atol=1e-4)
        np.testing.assert_allclose(word_states[index], states[2, -1], atol=1e-4)
        assert readings.token_counts[index].tolist() == [len(first), len(second)]


@pytest.mark.parametrize("model_type", ["bloom", "mpt"])
def test_model_that_ignores_position_ids_is_rejected(tmp_path, monkeypatch, model_type):
    monkeypatch.setenv("COMPOUNDRY_CACHE", str(tmp_path / "cache"))
    with pytest.raises(InputError, match="does not support custom attention masks and positions"):
        LanguageModel(save_model(tmp_path, model_type))
