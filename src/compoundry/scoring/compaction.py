"""Reduction of the disk size of a ``model/`` directory. `Store` reads the result as it reads the original."""

import shutil
from collections.abc import Iterator
from pathlib import Path

from compoundry.io.store import Store

#: Intermediate results in the directories that a model is gathered from. Scoring reads none of them.
_UNUSED_DIRECTORIES = ("languages/*/vocabulary/tokens",)
_UNUSED_FILES = ("plausibility/space/projector.npy",)
#: Dense matrices. The `paper` CAOSS matrices are ill-conditioned, and keep their precision.
_QUANTISED_MATRICES = (
    "languages/*/space/vectors.npy",
    "languages/*/parameters/*/*/matrix.npy",
    "crosslingual/parameters/regularised/*/matrix.npy",
    "crosslingual/spaces/*/*/observed.npy",
    "*/parameters/best/*/*_words.npy",
    "*/parameters/best/*/*_effects.npy",
)
#: Composition takes square roots of count vectors, which amplifies any rounding, so these are stored exactly.
_SPARSE_MATRICES = ("plausibility/phrases/observed.npy",)
_COMPRESSED_ARRAYS = (
    "plausibility/space/vectors.npy",
    "plausibility/phrases/*.npy",
    "plausibility/phrases/adjacent/*.npy",
    "plausibility/phrases/nouns/*.npy",
    "languages/*/space/counts.npy",
)
_COMPRESSED_TABLES = ("languages/*/vocabulary/*.arrow", "languages/*/compounds/*.arrow")


def compact_model(directory: Path) -> None:
    """Remove, quantise or compress the large files in `directory`.

    The files are replaced and never edited, because they may be hard links to the run's intermediate results.
    """
    for path in _iter_matches(directory, _UNUSED_DIRECTORIES):
        shutil.rmtree(path)
    for path in _iter_matches(directory, _UNUSED_FILES):
        path.unlink()
    for patterns, load, save in (
        (_QUANTISED_MATRICES, Store.load_array, Store.save_quantised),
        (_SPARSE_MATRICES, Store.load_array, Store.save_sparse),
        (_COMPRESSED_ARRAYS, Store.load_array, Store.save_compressed),
        (_COMPRESSED_TABLES, Store.load_table, Store.save_compressed),
    ):
        for path in _iter_matches(directory, patterns):
            store = Store(path.parent)
            value = load(store, path.stem)
            path.unlink()
            save(store, **{path.stem: value})


def _iter_matches(directory: Path, patterns: tuple[str, ...]) -> Iterator[Path]:
    for pattern in patterns:
        yield from sorted(directory.glob(pattern))
