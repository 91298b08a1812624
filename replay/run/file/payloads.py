"""What goes inside frames: msgpack, compressed with zstd."""

from typing import Any

import msgpack
import zstandard

from replay.run.file.frames import MAX_PAYLOAD_BYTES


def pack(value: Any) -> bytes:
    packed: bytes = msgpack.packb(value, unicode_errors="surrogatepass")
    return packed


def unpack(data: bytes, *, lists: bool = True) -> Any:
    """Without `lists`, arrays become tuples."""
    return msgpack.unpackb(data, use_list=lists, unicode_errors="surrogatepass")


def expand(decompressor: zstandard.ZstdDecompressor, data: bytes, limit: int) -> bytes:
    size = zstandard.frame_content_size(data)
    if not 0 <= size <= min(limit, MAX_PAYLOAD_BYTES):
        raise ValueError(f"it would expand past the limit of {limit:,} bytes")
    return decompressor.decompress(data)
