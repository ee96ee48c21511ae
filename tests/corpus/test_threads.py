"""Reading one corpus file on several threads."""

import gzip
import json
import random
import threading
from itertools import count, islice

import pytest

from compoundry.corpus import readers, shard_writer
from compoundry.corpus.shards import TOKENS_FILE_NAME
from compoundry.corpus.tagging.weights import get_packaged_path
from compoundry.errors import InputError
from compoundry.io.store import Store
from compoundry.utils.parallel import map_in_threads, prefetch_items


@pytest.fixture(autouse=True)
def _use_small_pieces(monkeypatch):
    for module in (readers, shard_writer):
        monkeypatch.setattr(module, "PIECE_CHARACTERS", 500)


@pytest.mark.parametrize("name", ["a.txt", "a.txt.gz", "a.jsonl"])
@pytest.mark.parametrize("weights_path", [None, get_packaged_path("en")], ids=["untagged", "tagged"])
def test_ids_do_not_depend_on_thread_count(tmp_path, name, weights_path):
    rng = random.Random(1)
    words = ["the", "watch", "They", "café", "runs.", "dog,", "a", "quickly"]
    lines = [" ".join([*rng.choices(words, k=40), f"form{index}"]) for index in range(300)]
    if name.endswith("jsonl"):
        lines = [json.dumps({"text": line}) for line in lines]
    content = "\n".join(lines).encode()
    (tmp_path / name).write_bytes(gzip.compress(content) if name.endswith("gz") else content)
    results = []
    for thread_count in (1, 2, 5):
        shard = Store(tmp_path / str(thread_count))
        shard_writer.write_shard(
            [readers.CorpusFile(str(tmp_path / name))], shard, weights_path, thread_count
        )
        assert shard.load_array("counts").sum() == 300 * 41
        results.append(
            ((shard.path / TOKENS_FILE_NAME).read_bytes(), shard.load_table("entries").to_pylist())
        )
    assert results[0] == results[1] == results[2]


def test_reader_error_reaches_the_caller_and_stops_the_threads(tmp_path):
    path = tmp_path / "a.jsonl"
    path.write_text('{"text": "The dog runs."}\n' * 900 + "{\n")
    threads_before = set(threading.enumerate())
    with pytest.raises(InputError, match="901"):
        shard_writer.write_shard([readers.CorpusFile(str(path))], Store(tmp_path), get_packaged_path("en"), 3)
    assert set(threading.enumerate()) <= threads_before


def test_read_ahead_is_bounded():
    source = count()
    results = map_in_threads(str, prefetch_items(source), 2)
    assert list(islice(results, 50)) == list(map(str, range(50)))
    results.close()
    assert next(source) < 70
