"""Saved results: strict, versioned JSON with a checksum, written atomically."""

import errno
import hashlib
import json
import math
import os
import shutil
import uuid
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from npqmle.fits import Fits
from npqmle.record import from_record, to_record

FORMAT, VERSION = "npqmle result", 1
LARGEST_FILE = 64 * 2**20
_TOO_LARGE = f"it is larger than the {LARGEST_FILE >> 20} MiB that a saved result may take"


def save(fits: Fits, path: str | os.PathLike[str]) -> None:
    record = _plain(to_record(fits))
    document = {"format": FORMAT, "version": VERSION, "sha256": checksum(record), "result": record}
    content = f"{json.dumps(document, allow_nan=False)}\n".encode()
    try:
        _read(content, fits.plan.slate.families)  # never write what could not be loaded
    except ValueError as error:
        raise ValueError(f"cannot save {os.fspath(path)}: {error}") from None
    try:
        _replace(Path(path).resolve(), content)
    except OSError as error:  # name the user's file, not the temporary one
        raise OSError(error.errno, error.strerror, os.fspath(path)) from None


def restore(path: str | os.PathLike[str], families: Iterable[Any]) -> Fits:
    with Path(path).open("rb") as file:
        content = file.read(LARGEST_FILE + 1)
    try:
        return _read(content, families)
    except ValueError as error:
        raise ValueError(f"cannot load {os.fspath(path)}: {error}") from None


def checksum(record: Any) -> str:
    """Of the content, so that indenting the file or reordering its keys does no harm."""
    canonical = json.dumps(record, sort_keys=True, separators=(",", ":"))
    return hashlib.sha256(canonical.encode()).hexdigest()


def _plain(item: Any) -> Any:
    """Every number as a float, or as text where JSON has none: "inf", "-inf" or "nan"."""
    if isinstance(item, dict):
        return {key: _plain(value) for key, value in item.items()}
    if isinstance(item, list | tuple):
        return [_plain(value) for value in item]
    if item is None or isinstance(item, str | bool):
        return item
    return float(item) if math.isfinite(item) else str(float(item))


def _read(content: bytes, families: Iterable[Any]) -> Fits:
    if len(content) > LARGEST_FILE:
        raise ValueError(_TOO_LARGE)
    try:
        document = json.loads(content, parse_int=float)
        if not isinstance(document, dict) or document.get("format") != FORMAT:
            raise ValueError("it is not a saved npqmle result")
        intact = document.get("sha256") == checksum(document.get("result"))
    except (json.JSONDecodeError, UnicodeError, RecursionError) as error:
        raise ValueError(f"it is damaged, or not JSON ({error})") from None
    version = document.get("version")
    if isinstance(version, float) and version > VERSION:
        raise ValueError(
            f"it has format version {version:g}, and this npqmle reads up to {VERSION}: "
            "upgrade npqmle"
        )
    if version != VERSION or not intact:
        wrong = "its checksum does not match" if version == VERSION else "it has no valid version"
        raise ValueError(f"it was damaged or edited after it was saved: {wrong}")
    return from_record(document.get("result"), families)


def _replace(target: Path, content: bytes) -> None:
    """Readers see the old file or the new one, never a part."""
    if target.exists() and not target.is_file():
        raise OSError(errno.EEXIST, "Not a regular file")
    draft = target.with_name(f".{uuid.uuid4().hex}.tmp")
    try:
        with draft.open("xb") as file:
            if target.exists():
                shutil.copymode(target, draft)
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)
