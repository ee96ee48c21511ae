"""A directory of named arrays, tables and plain values. Nothing is pickled."""

import io
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import ipc

from compoundry.utils.arrays import Array
from compoundry.utils.lazy_matrix import build_lazy_matrix, iter_row_blocks

_COMPRESSION_LEVEL = 3
_MAX_CODE = np.iinfo(np.int16).max
_COMPRESSED_SUFFIX = ".npy.zst"
_QUANTISED_SUFFIX = ".quantised"
_SPARSE_SUFFIX = ".sparse"


class Store:
    """A directory with one file for each named value. ``store / name`` is a subdirectory."""

    def __init__(self, path: str | Path):
        self.path = Path(path)

    def __truediv__(self, name: str) -> "Store":
        return Store(self.path / name)

    def save(self, /, **values: Any) -> None:
        """Write each value under its keyword: arrays as .npy, tables as .arrow, and all else as .json."""
        self.path.mkdir(parents=True, exist_ok=True)
        for name, value in values.items():
            if isinstance(value, np.ndarray):
                np.save(self.path / f"{name}.npy", value, allow_pickle=False)
            elif isinstance(value, pd.DataFrame | pa.Table):
                table = (
                    value
                    if isinstance(value, pa.Table)
                    else pa.Table.from_pandas(value, preserve_index=False)
                )
                self._write_table(name, table)
            else:
                text = json.dumps(
                    value, ensure_ascii=False, allow_nan=False, default=lambda scalar: scalar.item()
                )
                (self.path / f"{name}.json").write_text(text, encoding="utf-8")

    def save_compressed(self, /, **values: Array | pa.Table) -> None:
        """Write arrays and tables with lossless zstd compression. They are read whole, not memory-mapped."""
        self.path.mkdir(parents=True, exist_ok=True)
        codec = pa.Codec("zstd", _COMPRESSION_LEVEL)
        for name, value in values.items():
            if isinstance(value, pa.Table):
                self._write_table(name, value.combine_chunks(), codec)
            else:
                buffer = io.BytesIO()
                np.save(buffer, value, allow_pickle=False)
                (self.path / f"{name}{_COMPRESSED_SUFFIX}").write_bytes(codec.compress(buffer.getbuffer()))

    def save_quantised(self, /, **matrices: Array) -> None:
        """Write finite matrices as int16 codes with one scale per row.

        The error of a value is at most 1/65,000 of its row's largest magnitude. Zeros stay exact.
        """
        for name, matrix in matrices.items():
            codes = np.empty(matrix.shape, np.int16)
            scales = np.empty((len(matrix), 1), np.float32)
            for block in iter_row_blocks(len(matrix)):
                rows = matrix[block]
                if not np.isfinite(rows).all():
                    raise ValueError(f"the matrix {name!r} has values that are not finite")
                scales[block] = np.abs(rows).max(axis=1, keepdims=True) / _MAX_CODE
                codes[block] = np.rint(rows / np.where(scales[block] > 0, scales[block], 1))
            (self / f"{name}{_QUANTISED_SUFFIX}").save(codes=codes, scales=scales)

    def save_sparse(self, /, **matrices: Array) -> None:
        """Write float32 matrices without loss, as their nonzero values and one bit per component."""
        for name, matrix in matrices.items():
            is_nonzero = matrix != 0
            starts = np.append(0, np.cumsum(is_nonzero.sum(axis=1)))
            store = self / f"{name}{_SPARSE_SUFFIX}"
            store.save(masks=np.packbits(is_nonzero, axis=1), values=matrix[is_nonzero], starts=starts)
            store.save(width=matrix.shape[1])

    def _load_sparse(self) -> Array:
        masks, values, starts = map(self.load_array, ("masks", "values", "starts"))
        width = self.load_value("width")

        def decode_rows(rows: Array) -> Array:
            lengths = starts[rows + 1] - starts[rows]
            value_indices = np.repeat(starts[rows + 1] - np.cumsum(lengths), lengths) + np.arange(
                lengths.sum()
            )
            matrix = np.zeros((len(rows), width), np.float32)
            is_nonzero = np.unpackbits(masks[rows], axis=1, count=width).view(bool)
            matrix.put(np.flatnonzero(is_nonzero), values[value_indices])
            return matrix

        return build_lazy_matrix((len(masks), width), decode_rows)

    def _write_table(self, name: str, table: pa.Table, codec: pa.Codec | None = None) -> None:
        options = ipc.IpcWriteOptions(compression=codec, use_threads=False)
        with ipc.new_file(str(self.path / f"{name}.arrow"), table.schema, options=options) as file:
            file.write_table(table)

    def open_matrix_writer(self, name: str, row_count: int, width: int) -> BinaryIO:
        """Open the file of a float32 matrix, to which the caller writes the rows in order."""
        file = (self.path / f"{name}.npy").open("wb")
        np.lib.format.write_array_header_1_0(
            file, {"descr": "<f4", "fortran_order": False, "shape": (row_count, width)}
        )
        return file

    def has_array(self, name: str) -> bool:
        """Return whether the array `name` exists in any encoding."""
        return name in self._list_array_names()

    def load_array(self, name: str) -> Array:
        """Return the array `name`: memory-mapped, decompressed, or if quantised or sparse a `LazyMatrix`."""
        if (path := self.path / f"{name}{_COMPRESSED_SUFFIX}").exists():
            with pa.input_stream(str(path), compression="zstd") as stream:
                return np.lib.format.read_array(stream, allow_pickle=False)
        if (quantised := self / f"{name}{_QUANTISED_SUFFIX}").path.exists():
            codes, scales = quantised.load_array("codes"), quantised.load_array("scales")
            return build_lazy_matrix(codes.shape, lambda rows: codes[rows] * scales[rows])
        if (sparse := self / f"{name}{_SPARSE_SUFFIX}").path.exists():
            return sparse._load_sparse()
        return np.asarray(np.load(self.path / f"{name}.npy", mmap_mode="r", allow_pickle=False))

    def load_arrays(self) -> dict[str, Array]:
        """Return all arrays by name, each as an ndarray."""
        return {name: np.asarray(self.load_array(name)) for name in self._list_array_names()}

    def _list_array_names(self) -> list[str]:
        suffixes = (".npy", _COMPRESSED_SUFFIX, _QUANTISED_SUFFIX, _SPARSE_SUFFIX)
        return sorted(
            path.name.removesuffix(suffix) for suffix in suffixes for path in self.path.glob(f"*{suffix}")
        )

    def load_table(self, name: str) -> pa.Table:
        """Return the table `name`, memory-mapped unless it is compressed."""
        file = pa.memory_map(str(self.path / f"{name}.arrow"))
        return ipc.open_file(file, options=ipc.IpcReadOptions(use_threads=False)).read_all()

    def load_frame(self, name: str) -> pd.DataFrame:
        """Return the table `name` as a data frame."""
        return self.load_table(name).to_pandas(use_threads=False)

    def load_frames(self) -> dict[str, pd.DataFrame]:
        """Return all tables by name, as data frames."""
        return {file.stem: self.load_frame(file.stem) for file in sorted(self.path.glob("*.arrow"))}

    def load_value(self, name: str) -> Any:
        """Return the JSON value `name`."""
        return json.loads((self.path / f"{name}.json").read_text(encoding="utf-8"))

    def save_results(
        self, tables: Mapping[str, pd.DataFrame], summary: Mapping[str, Any], namespace: str = ""
    ) -> None:
        """Write result tables and scalar metrics, omitting tables without columns and NaN metrics.

        Parameters
        ----------
        tables, summary : mapping
            Name -> table, and name -> metric.
        namespace : str, optional
            A prefix, which gives the names ``namespace_table`` and ``namespace.metric``.
        """
        table_prefix = f"{namespace}_" if namespace else ""
        metric_prefix = f"{namespace}." if namespace else ""
        named_tables = {table_prefix + name: frame for name, frame in tables.items() if frame.shape[1]}
        metrics = {metric_prefix + name: value for name, value in summary.items() if not pd.isna(value)}
        (self / "tables").save(**named_tables)
        self.save(summary=metrics)


#: The version of a result directory's layout. Every later release must open this one and format 1.
FORMAT = 2
