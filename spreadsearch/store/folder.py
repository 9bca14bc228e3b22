"""A results folder, on a disk or behind a URI, whose files are replaced whole or not at all."""

import uuid
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import pyarrow as pa
import pyarrow.parquet as pq
from pyarrow import fs

from spreadsearch.errors import InputError
from spreadsearch.output import write_atomically
from spreadsearch.store.locks import Lease, lock_directory

FORMAT_VERSION = 1
_VERSION_KEY = b"spreadsearch.format"
_OBJECT_STORES = ("s3", "gcs", "abfs")  # an object appears only once it is whole


class Folder:
    """Files under `location`, a path or a pyarrow URI. Names are relative, with `/` between their parts.

    `filesystem` and `path` are what pyarrow calls the place. `location` is what to print: it holds no credentials.
    """

    def __init__(self, location: "str | Path | Folder") -> None:
        self.filesystem: Any
        self.path: str
        self.location: str
        self._lease: Lease | None = None
        if isinstance(location, Folder):
            self.filesystem, self.path, self.location = location.filesystem, location.path, location.location
        elif "://" in str(location):
            scheme = urlsplit(str(location)).scheme
            try:
                self.filesystem, path = fs.FileSystem.from_uri(str(location))
            except (pa.ArrowException, ValueError, ImportError) as error:
                raise InputError(
                    f"cannot use that {scheme}:// address: give a folder, or a URI such as s3://bucket/folder"
                ) from error
            self.path = path.rstrip("/")
            self.location = self.path if self.is_local else f"{scheme}://{self.path}"
        else:
            self.filesystem = fs.LocalFileSystem()
            self.path = self.location = str(Path(location).expanduser().resolve())

    def __str__(self) -> str:
        return self.location

    @property
    def is_local(self) -> bool:
        return isinstance(self.filesystem, fs.LocalFileSystem)

    @contextmanager
    def lock(self) -> Iterator[None]:
        """Make the folder if need be, and be its only writer for the length of the block."""
        if self.is_local:
            if Path(self.path).is_file():
                raise InputError(f"{self} is a file: give a folder for the results")
            Path(self.path).mkdir(parents=True, exist_ok=True)
            with lock_directory(Path(self.path)):
                yield
        else:
            try:
                with Lease(self.filesystem, f"{self.path}/_leases", self.location) as self._lease:
                    yield
            finally:
                self._lease = None

    def exists(self, name: str) -> bool:
        return bool(self.filesystem.get_file_info(f"{self.path}/{name}").type != fs.FileType.NotFound)

    def names(self, directory: str) -> list[str]:
        """The files in `directory`, sorted, as names for the other methods. Drafts are left out."""
        files = self.filesystem.get_file_info(fs.FileSelector(f"{self.path}/{directory}", allow_not_found=True))
        return sorted(
            f"{directory}/{file.base_name}" for file in files if file.is_file and file.base_name[0] not in "._"
        )

    def read_bytes(self, name: str, count: int | None = None) -> bytes:
        with self.filesystem.open_input_stream(f"{self.path}/{name}", compression=None) as stream:
            return bytes(stream.read(count))

    def write_bytes(self, name: str, content: bytes) -> None:
        path = f"{self.path}/{name}"
        if self.is_local:
            Path(path).parent.mkdir(parents=True, exist_ok=True)
            write_atomically(path, content)
            return
        if self._lease:
            self._lease.check()
        whole = self.filesystem.type_name in _OBJECT_STORES
        draft = path if whole else f"{path.rpartition('/')[0]}/.{uuid.uuid4().hex}.tmp"
        with self.filesystem.open_output_stream(draft, compression=None) as stream:
            stream.write(content)
        if not whole:
            self.filesystem.move(draft, path)

    def delete(self, name: str) -> None:
        """Remove a file, if it is there."""
        if self._lease:
            self._lease.check()
        with suppress(FileNotFoundError):
            self.filesystem.delete_file(f"{self.path}/{name}")

    def tidy(self, directory: str) -> None:
        """Remove the drafts that a killed writer left in `directory`, and the directory if it is then empty."""
        if self.is_local:
            for draft in Path(self.path, directory).glob(f".{'[0-9a-f]' * 32}.tmp"):
                draft.unlink()
            with suppress(OSError):
                Path(self.path, directory).rmdir()

    def write_table(self, name: str, table: pa.Table) -> None:
        """Write one Parquet file, marked with the format's version."""
        metadata = {**(table.schema.metadata or {}), _VERSION_KEY: str(FORMAT_VERSION)}
        sink = pa.BufferOutputStream()
        pq.write_table(table.replace_schema_metadata(metadata), sink, compression="zstd")
        self.write_bytes(name, sink.getvalue().to_pybytes())

    def read_table(self, name: str, columns: Sequence[str] | None = None) -> pa.Table:
        """Read one Parquet file, or all those of a directory as one table. Safe while a driver is writing."""
        parts = [name] if name.endswith(".parquet") else self.names(name)
        if not parts or not self.exists(parts[0]):
            raise InputError(f"{self} has no {name} table: give a folder that `spreadsearch run` wrote")
        return pa.concat_tables([self._read_part(part, columns) for part in parts], promote_options="default")

    def _read_part(self, name: str, columns: Sequence[str] | None) -> pa.Table:
        try:
            file = pq.ParquetFile(pa.BufferReader(self.read_bytes(name)))  # one read, so one version of the file
            version = int((file.schema_arrow.metadata or {}).get(_VERSION_KEY, 0))
            table = file.read(columns)
        except pa.ArrowException as error:
            raise InputError(f"{self}/{name} is not a whole Parquet file: restore it, or move it away") from error
        if not version:
            raise InputError(f"{self}/{name} was not written by spreadsearch: move it away")
        self.check_version(name, version)
        return table

    def check_version(self, name: str, version: int) -> None:
        if version > FORMAT_VERSION:
            raise InputError(f"{self}/{name} has format {version}, newer than this release reads: upgrade spreadsearch")
