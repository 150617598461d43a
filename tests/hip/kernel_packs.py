"""Writes ROCm's kernel packs, apart from the code that reads them."""

import struct


def message(value):
    """In MessagePack."""
    if isinstance(value, int):
        return struct.pack(">BQ", 0xCF, value)
    if isinstance(value, str):
        return struct.pack(">BH", 0xDA, len(value.encode())) + value.encode()
    if isinstance(value, dict):
        return bytes([0x80 + len(value)]) + b"".join(
            message(key) + message(item) for key, item in value.items())
    return bytes([0x90 + len(value)]) + b"".join(map(message, value))


def reference(name, paths):
    return message({"kernel_name": name, "kpack_search_paths": paths})


def zstd_frame(data):
    """Of one stored block."""
    return (struct.pack("<IBI", 0xFD2FB528, 0xA0, len(data))
            + (len(data) << 3 | 1).to_bytes(3, "little") + data)


def pack(objects, target, compressed):
    contents = {"gfx_arches": [target], "toc": {
        key: {target: {"type": "hsaco", "ordinal": ordinal, "original_size": len(code)}}
        for ordinal, (key, code) in enumerate(objects.items())}}
    if compressed:
        body = struct.pack("<I", len(objects)) + b"".join(
            struct.pack("<I", len(frame)) + frame for frame in map(zstd_frame, objects.values()))
        contents.update(compression_scheme="zstd-per-kernel", zstd_offset=16, zstd_size=len(body))
    else:
        body, blobs = b"", []
        for code in objects.values():
            blobs.append({"offset": 16 + len(body), "size": len(code)})
            body += code
        contents.update(compression_scheme="none", blobs=blobs)
    return struct.pack("<4sIQ", b"KPAK", 1, 16 + len(body)) + body + message(contents)
