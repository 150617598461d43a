"""The C library of kerntape.h, and the command that lies beside it."""

from __future__ import annotations

import ctypes
import functools
import json
import os
import weakref
from ctypes import c_char_p, c_int, c_size_t, c_uint32, c_uint64, c_void_p
from pathlib import Path
from typing import Any

from ._errors import Error

PREFIX = Path(__file__).absolute().parent
COMMAND = PREFIX / "bin" / "kerntape"

LAUNCHES, OPERATIONS, STEPS, MARKS = range(4)
MOMENTS = {"before": 0, "after": 1}
MESSAGE_SIZE = 512

SIGNATURES: dict[str, list[Any]] = {
    "version": [c_char_p],
    "open": [c_void_p, c_char_p, c_char_p],
    "close": [None, c_void_p],
    "process_count": [c_size_t, c_void_p],
    "process_rank": [c_int, c_void_p, c_size_t],
    "reader_open": [c_void_p, c_void_p, c_size_t, c_int, c_char_p, c_char_p],
    "reader_close": [None, c_void_p],
    "next": [c_int, c_void_p, c_char_p],
    "seek": [c_int, c_void_p, c_uint64, c_char_p],
    "number": [c_uint64, c_void_p],
    "json": [c_char_p, c_void_p, c_char_p],
    "details_json": [c_char_p, c_void_p, c_char_p],
    "read": [c_int, c_void_p, c_int, c_uint32, c_uint64, c_void_p, c_size_t, c_char_p],
}


def declare(found: ctypes.CDLL, signatures: dict[str, list[Any]]) -> ctypes.CDLL:
    """Each signature is the result's type, and then those of the arguments."""
    for name, (result, *arguments) in signatures.items():
        function = getattr(found, f"kerntape_{name}")
        function.restype, function.argtypes = result, arguments
    return found


@functools.lru_cache(maxsize=None)
def library() -> ctypes.CDLL:
    return declare(ctypes.CDLL(str(PREFIX / "lib" / "libkerntape-reader.so.1")), SIGNATURES)


def version() -> str:
    return str(library().kerntape_version().decode())


def printable(text: str) -> str:
    """Text from a traced program must not steer a terminal."""
    return "".join(letter if letter.isprintable() or letter == "\n" else ascii(letter)[1:-1]
                   for letter in text)


class Handle:
    def __init__(self) -> None:
        self.message = ctypes.create_string_buffer(MESSAGE_SIZE)

    def failure(self) -> Error:
        return Error(printable(os.fsdecode(self.message.value)))


class TapeHandle(Handle):
    def __init__(self, path: Path) -> None:
        super().__init__()
        self.pointer = library().kerntape_open(bytes(path), self.message)
        if not self.pointer:
            raise self.failure()
        weakref.finalize(self, library().kerntape_close, self.pointer)
        self.ranks: list[int] = [
            library().kerntape_process_rank(self.pointer, index + 1)
            for index in range(library().kerntape_process_count(self.pointer))]


def close_reader(pointer: int, _kept_open_until_now: TapeHandle) -> None:
    library().kerntape_reader_close(pointer)


class Reader(Handle):
    def __init__(self, tape: TapeHandle, process: int, items: int, types: str | None) -> None:
        super().__init__()
        self.library = library()
        self.pointer = self.library.kerntape_reader_open(
            tape.pointer, process, items, types.encode() if types else None, self.message)
        if not self.pointer:
            raise self.failure()
        weakref.finalize(self, close_reader, self.pointer, tape)

    def checked(self, status: int) -> bool:
        if status < 0:
            raise self.failure()
        return status > 0

    def parsed(self, text: bytes | None) -> Any:
        if text is None:
            raise self.failure()
        return json.loads(text.decode())

    def next(self) -> bool:
        return self.checked(self.library.kerntape_next(self.pointer, self.message))

    def seek(self, number: int) -> bool:
        return self.checked(self.library.kerntape_seek(self.pointer, number, self.message))

    def number(self) -> int:
        return int(self.library.kerntape_number(self.pointer))

    def item(self) -> Any:
        return self.parsed(self.library.kerntape_json(self.pointer, self.message))

    def details(self) -> Any:
        return self.parsed(self.library.kerntape_details_json(self.pointer, self.message))

    def read(self, moment: str, allocation: int, offset: int, size: int) -> bytearray:
        contents = bytearray(size)
        room = (ctypes.c_char * size).from_buffer(contents)
        self.checked(self.library.kerntape_read(self.pointer, MOMENTS[moment], allocation, offset,
                                                room, size, self.message))
        return contents
