"""Telling an attachment's kind from its bytes."""

from runbook_gateway.documents.document import blob_digest, digest_of

MAX_IMAGE_BYTES = 1024 * 1024
# The formats that assistants can look at. An SVG is text.
_SIGNATURES = {
    b"\x89PNG\r\n\x1a\n": "image/png",
    b"\xff\xd8\xff": "image/jpeg",
    b"GIF87a": "image/gif",
    b"GIF89a": "image/gif",
}


def image_type(data: bytes) -> str | None:
    if data.startswith(b"RIFF") and data[8:12] == b"WEBP":
        return "image/webp"
    for signature, media_type in _SIGNATURES.items():
        if data.startswith(signature):
            return media_type
    return None


def digest_of_file(data: bytes) -> str:
    """The start of its Git blob ID. An image has no line ends to even out."""
    if image_type(data) is None:
        return digest_of(data)
    return blob_digest(data)
