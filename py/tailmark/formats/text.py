"""Decodes text files as editors and spreadsheets save them."""

import codecs

from tailmark.core.errors import TailmarkError

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)


def encoding_of(data: bytes) -> str:
    for mark, encoding in _MARKS:
        if data.startswith(mark):
            return encoding
    # UTF-16 without a mark: every other byte of ASCII text is zero.
    if data[1:2] == b"\0":
        return "utf-16-le"
    return "utf-16-be" if data[:1] == b"\0" else "utf-8-sig"


def decode_text(data: bytes, name: str) -> str:
    """With every kind of line end as a newline."""
    encoding = encoding_of(data)
    try:
        try:
            text = data.decode(encoding)
        except UnicodeDecodeError:
            if encoding != "utf-8-sig":
                raise
            text = data.decode("cp1252")  # what Windows programs save as "ANSI"
    except UnicodeDecodeError:
        text = "\0"
    if "\0" in text:
        raise TailmarkError(f"{name} is not a text file. Save it as UTF-8 text.")
    if "\r" in text:  # looking is far quicker than replacing
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    return text.removesuffix("\x1a")


def as_utf8(data: bytes, name: str) -> bytes:
    """The text of `decode_text`. A large file is usually that already, and is then not copied."""
    if not data.isascii() or b"\0" in data:
        return decode_text(data, name).encode()
    if b"\r" in data:
        data = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    return data.removesuffix(b"\x1a")
