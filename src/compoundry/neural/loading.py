"""Loading a pretrained model and its tokeniser."""

import gc
import hashlib
import os
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NamedTuple

from compoundry.errors import InputError
from compoundry.io.cache import get_cache_directory
from compoundry.io.checksums import get_cached_checksum
from compoundry.neural.config import PretrainedModelConfig

#: Words are a few tokens long. A longer cell is truncated, so that it cannot exhaust the memory.
MAX_TOKEN_COUNT = 32
#: Neither code nor pickled weights are downloaded.
_MODEL_FILE_PATTERNS = ["*.json", "model*.safetensors", "*.txt", "*.model"]


class LoadedModel(NamedTuple):
    """A model in evaluation mode, with the config entry that pins its revision."""

    network: Any
    tokeniser: Any
    config: PretrainedModelConfig


def has_neural_extra() -> bool:
    """Return whether torch and transformers are installed."""
    return bool(find_spec("torch") and find_spec("transformers"))


def require_neural_extra(purpose: str) -> None:
    """Raise `InputError` with the install command unless torch and transformers are installed."""
    if not has_neural_extra():
        raise InputError(f"{purpose} needs the extra `neural`. In the checkout, run: pip install '.[neural]'")


def compute_local_checksum(config: PretrainedModelConfig | None) -> str:
    """Return a checksum of the files of a model in a local directory, or else an empty string."""
    if config is None or not os.path.isdir(directory := Path(os.path.expanduser(config.name))):
        return ""
    paths = sorted(path for pattern in _MODEL_FILE_PATTERNS for path in directory.glob(pattern))
    checksums = "".join(get_cached_checksum(path, get_cache_directory() / "checksums") for path in paths)
    return hashlib.sha256(bytes.fromhex(checksums)).hexdigest()


def _locate_model(config: PretrainedModelConfig) -> tuple[Path, str]:
    """Return the model's directory, which is downloaded if necessary, and its revision."""
    from huggingface_hub import snapshot_download

    if revision := compute_local_checksum(config):
        directory = Path(config.name).expanduser()
        if config.revision not in (None, revision):
            raise InputError(
                "the model differs from the recorded revision. Restore it, or run again.", directory
            )
        return directory, revision
    directory = Path(
        snapshot_download(config.name, revision=config.revision, allow_patterns=_MODEL_FILE_PATTERNS)
    )
    return directory, directory.name


@contextmanager
def _pause_garbage_collection() -> Iterator[None]:
    """Exempt the objects that the block creates from garbage collection.

    torch and transformers create about a million permanent objects, and scanning them takes seconds.
    """
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        if was_enabled:
            gc.enable()


def _compute_in_float32(network: Any) -> None:
    """Make `network` compute in float32. The weights of its inner linear layers are converted at each use.

    They stay in the memory-mapped file, so a 16-bit model loads at once and needs half the memory.
    """
    import torch

    class ConvertToFloat32(torch.nn.Module):
        def forward(self, weight: Any) -> Any:
            return weight.float()

    output_layer = network.get_output_embeddings()
    for module in list(network.modules()):
        is_inner_linear = isinstance(module, torch.nn.Linear) and module is not output_layer
        for name, parameter in list(module.named_parameters(recurse=False)):
            if is_inner_linear and parameter.dtype != torch.float32:
                torch.nn.utils.parametrize.register_parametrization(
                    module, name, ConvertToFloat32(), unsafe=True
                )
            else:
                parameter.data = parameter.data.float()


@_pause_garbage_collection()
def load_model(config: PretrainedModelConfig, auto_class_name: str) -> LoadedModel:
    """Load a model through the transformers class `auto_class_name`. Its own code is never run."""
    require_neural_extra(f"The model {config.name}")
    import transformers
    from huggingface_hub.utils import disable_progress_bars

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    disable_progress_bars()
    try:
        directory, revision = _locate_model(config)
        tokeniser = transformers.AutoTokenizer.from_pretrained(directory, trust_remote_code=False)
        network = getattr(transformers, auto_class_name).from_pretrained(
            directory, trust_remote_code=False, use_safetensors=True, dtype="auto"
        )
    except InputError:
        raise
    except Exception as error:  # The hub client, its HTTP library and transformers share no base class.
        reason = str(error).strip().partition("\n")[0]
        advice = (
            "Check the name and the network. The model needs safetensors weights, and no code of its own."
        )
        raise InputError(f"could not be loaded ({reason}). {advice}", config.name) from error
    _compute_in_float32(network)
    return LoadedModel(network.eval(), tokeniser, PretrainedModelConfig(name=config.name, revision=revision))
