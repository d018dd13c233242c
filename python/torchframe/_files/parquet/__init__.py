"""Parquet files, which pyarrow decodes and encodes."""

from torchframe._files.parquet.reading import ParquetScan, read_parquet
from torchframe._files.parquet.writing import write_parquet

__all__ = ["ParquetScan", "read_parquet", "write_parquet"]
