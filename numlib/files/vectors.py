"""Read word vectors: word2vec text and binary, GloVe and fastText `.vec`, gzipped or not."""

import gzip
import re
import warnings
import zlib
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO, Any

import numpy as np

MAX_NUMBERS = 1_000_000_000  # 4 GB; the Google News vectors have 900 million
FASTTEXT_MAGIC = (793712314).to_bytes(4, "little")


def load_word_vectors(path: str | Path, *, limit: int | None = None) -> dict[str, np.ndarray]:
    """A float32 vector for each word of a file, or for its first `limit` words.

    A name that ends in `.bin` or `.bin.gz` means word2vec's binary format, and any other means
    UTF-8 text. A word that occurs twice keeps its first vector, with a warning.
    """
    from gensim.models import KeyedVectors  # slow to import

    path = Path(path).expanduser().absolute()  # gensim would fetch a name that looks like a URL
    if not path.is_file():
        raise FileNotFoundError(f"There is no file of vectors at {path}.")
    if limit is not None and limit < 1:
        raise ValueError(f"limit must be at least 1, not {limit}.")
    read = KeyedVectors.load_word2vec_format
    try:
        if path.name.lower().endswith((".bin", ".bin.gz")):
            count = _check_binary(path, limit)
            table = read(str(path), binary=True, limit=limit)
            repeated = f"{count - len(table)} of its words" if count > len(table) else ""
        else:
            with TemporaryDirectory() as scratch:
                tidy = Path(scratch) / "vectors.txt"
                seen = _tidy_text(path, tidy, limit)
                table = read(str(tidy), no_header=True)
            repeated = ", ".join(word for word, times in seen.items() if times > 1)
    except UnicodeDecodeError as error:
        raise ValueError(
            f"{path} is not UTF-8. Save it as UTF-8 or, if it is binary or gzipped, end its name "
            "in .bin or .gz."
        ) from error
    except (ValueError, EOFError, gzip.BadGzipFile, zlib.error) as error:
        raise ValueError(f"Cannot read vectors from {path}: {error}") from error
    vectors = {word: table.vectors[row] for word, row in table.key_to_index.items()}
    if broken := [word for word, vector in vectors.items() if not np.isfinite(vector).all()]:
        raise ValueError(f"{path} has NaN or infinite values for {', '.join(broken)}.")
    if repeated:
        warnings.warn(f"{path} repeats {repeated}. Each keeps its first vector.", stacklevel=2)
    return vectors


def _tidy_text(path: Path, tidy: Path, limit: int | None) -> Counter[str]:
    """Copy checked rows to `tidy` and count each word.

    gensim wants single spaces and no blank lines, and it ignores rows past the header's count.
    """
    seen: Counter[str] = Counter()
    promised, width, count = None, None, 0
    with _open(path, "rt", encoding="utf-8-sig") as source, tidy.open("wb") as copy:
        for number, line in enumerate(source, 1):
            fields = line.encode("utf-8").split()  # as bytes: GloVe has no-break spaces in words
            if not fields:
                continue
            if width is None and len(fields) == 2 and all(map(bytes.isdigit, fields)):
                promised, width = map(int, fields)
                _check_size(min(promised, limit or promised), width)
                continue
            if width is None:
                width = len(fields) - 1
            if len(fields) - 1 != width or width == 0:
                wanted = f"{width} numbers, going by the first line" if width else "its numbers"
                raise ValueError(
                    f"line {number} should be one word and {wanted}, but it has {len(fields)} "
                    f"field(s) between spaces or tabs: {line.strip()[:40]!r}"
                )
            seen[fields[0].decode("utf-8")] += 1
            count += 1
            _check_size(count, width)
            copy.write(b" ".join(fields) + b"\n")
            if count == limit:
                return seen
    if count == 0:
        raise ValueError("it has no vectors.")
    if promised is None and all(re.fullmatch(r"-?\d[-+.\deE]*", word) for word in seen):
        raise ValueError("it has only numbers. Begin each line with its word.")
    if promised not in (None, count):
        raise ValueError(
            f"its first line promises {promised} words, but it has {count}. If the file is "
            "complete, correct or delete that line."
        )
    return seen


def _check_binary(path: Path, limit: int | None) -> int:
    """How many words gensim will read. It would take any bytes at all for numbers."""
    with _open(path, "rb") as source:
        header, first = source.readline(100), source.readline(100_000)
    if header.startswith(FASTTEXT_MAGIC):
        raise ValueError("it is a whole fastText model. Use the .vec file that goes with it.")
    sizes = re.fullmatch(rb"(\d+) (\d+)\s*", header)
    if sizes is None or re.fullmatch(rb"\S+(?: [-+.\deE]+){2,}\s*", first):
        raise ValueError("it is not in word2vec's binary format. If it is text, name it .txt.")
    count = min(int(sizes[1]), limit or int(sizes[1]))
    _check_size(count, int(sizes[2]))
    return count


def _check_size(words: int, width: int) -> None:
    if words * width > MAX_NUMBERS:
        raise ValueError(
            f"it holds more than the limit of {MAX_NUMBERS:,} numbers. Read only its first "
            "words, with load_word_vectors(path, limit=...)."
        )


def _open(path: Path, mode: str, encoding: str | None = None) -> IO[Any]:
    opener: Any = gzip.open if path.suffix.lower() == ".gz" else open
    return opener(path, mode, encoding=encoding)
