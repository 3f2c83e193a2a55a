import gzip
import struct
import subprocess
import sys

import numpy as np
import pytest

from numlib.files import vectors as words
from numlib.files.vectors import load_word_vectors

VECTORS = {"dog": [1.5, -2.0, 0.25], "café": [0.0, 1e-3, 4.0], "7": [3.0, 2.0, 1.0]}
GLOVE = "dog 1.5 -2 0.25\ncafé 0 1e-3 4\n7 3 2 1\n"
WORD2VEC = "3 3\n" + GLOVE
BINARY = b"3 3\n" + b"".join(
    word.encode() + b" " + struct.pack("<3f", *row) + b"\n" for word, row in VECTORS.items()
)


def write(path, content):
    content = content.encode() if isinstance(content, str) else content
    path.write_bytes(gzip.compress(content) if path.suffix.lower() == ".gz" else content)
    return path


@pytest.mark.parametrize("ending", ["", ".gz", ".GZ"])
@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("word2vec.txt", WORD2VEC),
        ("word2vec.bin", BINARY),
        ("glove.txt", GLOVE),
        ("fasttext.vec", WORD2VEC.replace("\n", " \n")),
        ("notepad.txt", "\ufeff" + WORD2VEC.replace("\n", "\r\n")),
        ("typed.txt", "\n" + GLOVE.replace(" ", "  ").replace("\n", "\n\n").rstrip()),
        ("spreadsheet.tsv", GLOVE.replace(" ", "\t") + "\t\t\t\n"),
    ],
    ids=lambda value: value if len(value) < 20 else "",
)
def test_every_format_gives_the_same_vectors(tmp_path, name, content, ending):
    path = write(tmp_path / (name + ending), content)
    vectors = load_word_vectors(path)
    assert list(vectors) == list(VECTORS)
    np.testing.assert_allclose(list(vectors.values()), list(VECTORS.values()), rtol=1e-6)
    assert list(load_word_vectors(path, limit=2)) == ["dog", "café"]


def test_a_no_break_space_is_part_of_a_word(tmp_path):
    assert list(load_word_vectors(write(tmp_path / "v.txt", ".\xa0. 1 2\n"))) == [".\xa0."]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("v.txt", "", "no vectors"),
        ("v.txt", "1.5e+00 2 3\n-4 5 6\n", "only numbers"),
        ("v.txt", GLOVE + "cat 1\n", "line 4 should be one word and 3 numbers"),
        ("v.txt", GLOVE + "red panda 1 2 3\n", "line 4 .*red panda"),
        ("v.txt", WORD2VEC + "cat 1 2 3\n", "promises 3 words, but it has 4"),
        ("v.txt", "4 3\n" + GLOVE, "promises 4 words, but it has 3"),
        ("v.txt", GLOVE.replace("1.5", "1,5"), "1,5"),
        ("v.txt", GLOVE.replace("1.5", "nan"), "NaN or infinite values for dog"),
        ("v.csv", GLOVE.replace(" ", ","), "line 1 .* spaces"),
        ("v.txt", GLOVE.encode("utf-16"), "not UTF-8"),
        ("v.txt", BINARY, r"\.bin"),
        ("v.bin", WORD2VEC, "If it is text"),
        ("v.bin", BINARY[:-6], "unexpected end"),
        ("v.bin", struct.pack("<2i", 793712314, 12), "fastText model"),
        ("v.bin", b"9000000 300\n", "limit of 1,000,000,000"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(tmp_path, name, content, message):
    with pytest.raises(ValueError, match=message):
        load_word_vectors(write(tmp_path / name, content))


def test_a_cut_off_download_is_refused(tmp_path):
    path = write(tmp_path / "v.txt.gz", GLOVE)
    path.write_bytes(path.read_bytes()[:-12])
    with pytest.raises(ValueError, match=r"v\.txt\.gz"):
        load_word_vectors(path)


def test_a_file_without_a_header_meets_the_size_limit_too(tmp_path, monkeypatch):
    monkeypatch.setattr(words, "MAX_NUMBERS", 6)
    path = write(tmp_path / "v.txt", GLOVE)
    with pytest.raises(ValueError, match="limit of 6"):
        load_word_vectors(path)
    assert len(load_word_vectors(path, limit=2)) == 2


def test_a_repeated_word_is_named(tmp_path):
    with pytest.warns(UserWarning, match="repeats dog"):
        vectors = load_word_vectors(write(tmp_path / "v.txt", GLOVE + "dog 9 9 9\n"))
    assert list(vectors["dog"]) == VECTORS["dog"]


def test_importing_the_reader_is_light():
    code = "import sys, numlib.files.vectors; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "numlib.files.vectors" in loaded
    assert not {"gensim", "matplotlib", "sklearn"} & set(loaded)
