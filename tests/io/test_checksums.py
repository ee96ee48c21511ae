import hashlib
import os
from unittest.mock import Mock

from compoundry.io import checksums
from compoundry.neural.config import PretrainedModelConfig
from compoundry.neural.loading import compute_local_checksum


def test_replaced_file_with_the_same_size_and_mtime_is_read_again(tmp_path):
    path, replacement = tmp_path / "input", tmp_path / "replacement"
    path.write_bytes(b"old")
    assert checksums.get_cached_checksum(path, tmp_path / "cache") == hashlib.sha256(b"old").hexdigest()
    replacement.write_bytes(b"new")
    os.utime(replacement, ns=(0, path.stat().st_mtime_ns))
    replacement.replace(path)
    assert checksums.get_cached_checksum(path, tmp_path / "cache") == hashlib.sha256(b"new").hexdigest()


def test_unwritable_cache_gives_the_checksum(tmp_path):
    path = tmp_path / "input"
    path.write_bytes(b"text")
    assert checksums.get_cached_checksum(path, path / "cache") == hashlib.sha256(b"text").hexdigest()


def test_local_model_is_read_once_for_each_change(tmp_path, monkeypatch):
    monkeypatch.setenv("COMPOUNDRY_CACHE", str(tmp_path / "cache"))
    compute_checksum = Mock(wraps=checksums.compute_file_checksum)
    monkeypatch.setattr(checksums, "compute_file_checksum", compute_checksum)
    config, weights_path = PretrainedModelConfig(name=str(tmp_path)), tmp_path / "model.safetensors"
    weights_path.write_bytes(b"weights")
    original_checksum = compute_local_checksum(config)
    assert compute_local_checksum(config) == original_checksum and compute_checksum.call_count == 1
    weights_path.write_bytes(b"other weights")
    assert compute_local_checksum(config) != original_checksum


def test_model_name_that_is_no_valid_path_is_not_local():
    for name in ("~no_such_user_/model", "a" * 1000):
        assert compute_local_checksum(PretrainedModelConfig(name=name)) == ""
