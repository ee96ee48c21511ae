"""Conversion of corpus files of any format into one shard of entry ids."""

import io
from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa

from compoundry.corpus.encode import TaggedWordEncoder
from compoundry.corpus.readers import PIECE_CHARACTERS, CorpusFile, get_format
from compoundry.corpus.shards import TOKENS_FILE_NAME, read_blocks
from compoundry.corpus.skipped_input import EMPTY_FILE, MalformedLineCounter, SkipRecord, save_skipped_input
from compoundry.corpus.tagged_formats import tag_with_spacy
from compoundry.corpus.tagging.weights import load_weights
from compoundry.corpus.tokens import FIRST_WORD, SENTENCE_END
from compoundry.errors import InputError
from compoundry.io.limits import TOKEN_CHARACTERS
from compoundry.io.store import Store
from compoundry.utils.arrays import Array
from compoundry.utils.parallel import prefetch_items


def _build_long_word_error(path: str, word: str) -> InputError:
    problem = f"the word that starts {word[:30]!r} has more than {TOKEN_CHARACTERS:,} characters."
    return InputError(f"{problem} Remove it, or split the text into words.", path)


def _cut_at_spaces(blocks: Iterable[str], path: str) -> Iterator[str]:
    """Yield the raw text in `blocks` as pieces that end at white space."""
    buffer = io.StringIO()
    for piece in blocks:
        buffer.write(piece)
        if buffer.tell() >= PIECE_CHARACTERS:
            text = buffer.getvalue()
            end = max(map(text.rfind, " \t\n")) + 1
            if len(text) - end > TOKEN_CHARACTERS:
                raise _build_long_word_error(path, text[end:])
            yield text[:end]
            buffer = io.StringIO()
            buffer.write(text[end:])
    yield buffer.getvalue() + "\n"


def _create_encoder(
    first_file: CorpusFile, weights_path: Path | None, thread_count: int
) -> tuple[Callable[[Iterable], Iterator[Array]], Callable[[], list[str]]]:
    """Return a function that encodes one file's content as ids, and one that returns the entry of each id."""
    encoder = TaggedWordEncoder()
    if get_format(first_file.path, first_file.format).is_tagged:
        return encoder.iter_blocks, encoder.get_entries
    if model := first_file.tagger:
        return lambda pieces: encoder.iter_blocks(tag_with_spacy(pieces, model)), encoder.get_entries
    # These modules load numba, which is slow.
    from compoundry.corpus.tagging.tagger import Tagger
    from compoundry.corpus.tokenise import Tokeniser

    if weights_path:
        tagger = Tagger(load_weights(weights_path), thread_count)
        return tagger.encode_pieces, tagger.get_entries
    tokeniser = Tokeniser()
    return lambda pieces: map(tokeniser.split, pieces), tokeniser.get_entries


def _read_content(file: CorpusFile, malformed: MalformedLineCounter, thread_count: int) -> Iterator:
    """Return the tagged words of `file`, or its raw text in pieces."""
    file_format = get_format(file.path, file.format)
    content = file_format.read(file, malformed)
    if file_format.is_tagged:
        return content
    pieces = _cut_at_spaces(content, file.path)
    return prefetch_items(pieces) if thread_count > 1 else pieces


def write_shard(
    files: Sequence[CorpusFile], shard: Store, weights_path: Path | None = None, thread_count: int = 1
) -> None:
    """Encode corpus files of one format as ids, and save the entry and the count of each id.

    Raw text gets word classes from the tagger weights at `weights_path`, if given. With a `thread_count`
    above 1, it is decompressed, tokenised and tagged concurrently, with the same ids.
    """
    encode, get_entries = _create_encoder(files[0], weights_path, thread_count)
    shard.path.mkdir(parents=True, exist_ok=True)
    # For each file, the highest id that has been assigned by its end.
    cumulative_max_ids: list[int] = []
    skip_records: list[SkipRecord] = []
    with open(shard.path / TOKENS_FILE_NAME, "wb") as output:
        for file in files:
            max_id = 0
            malformed = MalformedLineCounter(file.path)
            for block in encode(_read_content(file, malformed, thread_count)):
                max_id = max(max_id, block.max(initial=0))
                output.write(block.data)
            output.write(np.int32(SENTENCE_END).tobytes())
            skip_records += malformed.get_records()
            if max_id < FIRST_WORD:
                skip_records.append(SkipRecord(file.path, EMPTY_FILE, 1, 1))
            cumulative_max_ids.append(max([max_id, *cumulative_max_ids[-1:]]))
    entries = get_entries()
    longest_entry = max(entries, key=len, default="")
    if len(longest_entry.partition("\t\t")[0]) > TOKEN_CHARACTERS:
        file_index = bisect_left(cumulative_max_ids, FIRST_WORD + entries.index(longest_entry))
        raise _build_long_word_error(files[file_index].path, longest_entry)
    id_count = FIRST_WORD + len(entries)
    counts = sum(
        np.bincount(block, minlength=id_count) for block in read_blocks(shard.path / TOKENS_FILE_NAME)
    )
    shard.save(
        entries=pa.table({"entry": pa.array(entries, pa.string())}), counts=np.asarray(counts)[FIRST_WORD:]
    )
    shard.save(file_count=len(files))
    save_skipped_input(shard, skip_records)
