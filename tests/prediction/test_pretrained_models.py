"""Real pretrained models, which are downloaded from Hugging Face."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from compoundry.errors import InputError
from compoundry.neural.config import PretrainedModelConfig
from compoundry.neural.encoder import SentenceEncoder
from compoundry.neural.language_model import LanguageModel
from compoundry.scoring.ratings import compute_packaged_columns

torch = pytest.importorskip("torch", reason="needs the extra `neural`")
transformers = pytest.importorskip("transformers", reason="needs the extra `neural`")
pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("neural")]
ENCODER = "sentence-transformers/all-MiniLM-L6-v2"


def test_log_probabilities_equal_a_plain_forward_pass():
    name, pairs = (
        "HuggingFaceTB/SmolLM2-135M",
        [("school", "bus"), ("aardvark", "xylophone"), ("bus", "aardvark")],
    )
    continuations = [(f" {first}", f" {second}", " is") for first, second in pairs]
    readings = LanguageModel(PretrainedModelConfig(name=name)).read_continuations("The", continuations)
    tokeniser = transformers.AutoTokenizer.from_pretrained(name)
    network = transformers.AutoModelForCausalLM.from_pretrained(name, dtype=torch.float32)

    def compute_log_probability(text):
        tokens = tokeniser(text, return_tensors="pt").input_ids
        return -network(tokens, labels=tokens).loss.item() * (tokens.shape[1] - 1)

    for (first, second), scores in zip(pairs, readings.log_probabilities, strict=True):
        expected = map(
            compute_log_probability, [f"The {first}", f"The {first} {second}", f"The {first} {second} is"]
        )
        assert scores.cumsum() == pytest.approx(list(expected), abs=2e-3)


def test_encoder_records_its_revision_and_ignores_the_batch():
    encoder = SentenceEncoder(PretrainedModelConfig(name=ENCODER))
    dog, puppy, tax, _ = encoder.encode(["dog", "puppy", "tax", "a much longer phrase"])
    assert len(encoder.config.revision) == 40 and dog @ puppy > dog @ tax + 0.2
    np.testing.assert_allclose(encoder.encode(["dog"])[0], dog, atol=1e-5)


def test_code_in_a_model_directory_is_not_run(tmp_path):
    (tmp_path / "custom.py").write_text(f"open({str(tmp_path / 'executed')!r}, 'w')")
    classes = {"AutoConfig": "custom.Config", "AutoModel": "custom.Model"}
    (tmp_path / "config.json").write_text(json.dumps({"model_type": "custom", "auto_map": classes}))
    with pytest.raises(InputError, match="could not be loaded"):
        SentenceEncoder(PretrainedModelConfig(name=str(tmp_path)))
    assert not (tmp_path / "executed").exists()


def test_packaged_predictors_order_clear_cases():
    rows = [
        ("school", "bus", "school bus"),
        ("zebra", "tax", ""),
        ("hog", "wash", "hogwash"),
        ("", "", "apple juice"),
        ("", "dog", ""),
    ]
    table = compute_packaged_columns(pd.DataFrame(rows, columns=["modifier", "head", "compound"]))
    assert table["plausibility"][0] > table["plausibility"][1] + 1
    assert table["predicted_compositionality"][3] > table["predicted_compositionality"][2] + 10
    assert table["plausibility_predictor"][0] == "packaged pretrained (graves)"
    assert np.isnan(table["plausibility"][4]) and "give the modifier and the head" in table["note"][4]


def test_readme_example_is_what_the_packaged_predictors_give():
    directory = Path(__file__).parents[2] / "docs" / "example"
    table = compute_packaged_columns(pd.read_csv(directory / "pairs.csv")).select_dtypes("number")
    expected = pd.read_csv(directory / "scored.csv")[table.columns]
    pd.testing.assert_frame_equal(table, expected, check_dtype=False, rtol=0.01, atol=0.01)


def test_missing_extra_is_named_in_one_line(monkeypatch):
    monkeypatch.setattr("compoundry.neural.loading.find_spec", lambda name: None)
    with pytest.raises(InputError, match=r"^[^\n]*pip install '.\[neural\]'$"):
        SentenceEncoder(PretrainedModelConfig(name=ENCODER))
