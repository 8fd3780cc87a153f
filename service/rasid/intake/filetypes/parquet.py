"""Parquet, a few rows at a time."""

from collections.abc import Collection, Iterator
from typing import IO

from rasid.intake.files import Row, naming
from rasid.intake.limits import MAX_RECORD_BYTES, check_density, check_expansion
from rasid.intake.names import folded

# A file may store one huge cell once and use it in every row, so few rows are unpacked at a time.
_ROWS = 64
_BUFFER_BYTES = 2**20


def rows(name: str, file: IO[bytes], text_fields: Collection[str], fields: Collection[str] | None) -> Iterator[Row]:
    """Only the columns among `fields` are read, unless the file has no text column and its message needs them all."""
    import pyarrow.parquet

    with naming(name):
        compressed = file.seek(0, 2)
        table = pyarrow.parquet.ParquetFile(file, buffer_size=_BUFFER_BYTES, pre_buffer=False)
        check_density(table.metadata.num_rows, compressed)
        for group in map(table.metadata.row_group, range(table.metadata.num_row_groups)):
            if group.total_byte_size > max(group.num_rows, 1) * MAX_RECORD_BYTES:
                raise ValueError(f"a row is larger than the limit of {MAX_RECORD_BYTES:,} bytes")
            check_expansion(group.total_byte_size, compressed)
        names = table.schema_arrow.names
        fits = any(folded(each) in text_fields for each in names)
        columns = [each for each in names if folded(each) in fields] if fits and fields else None
        number = expanded = 0
        for batch in table.iter_batches(_ROWS, columns=columns, use_threads=False):
            size = batch.get_total_buffer_size()
            expanded += size
            check_expansion(expanded, compressed)
            size //= max(len(batch), 1)
            for record in batch.to_pylist():
                number += 1
                yield Row(f"{name}: row {number}", record, size)
