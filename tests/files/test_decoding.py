import pytest

from calibrant.errors import FileError, InputError
from calibrant.files import ENCODINGS, Decoding
from tests.support.tables import table

ENGLISH = "id,a\n" + "1,The parcel arrived on time and nothing was missing.\n" * 60


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("naïve", "windows-1252"),
        ("£5", "windows-1252"),
        ("è così", "windows-1252"),
        ("„groß“ für Köln", "windows-1252"),
        ("Спасибо за всё", "windows-1251"),
        ("Καλημέρα σας", "windows-1253"),
        ("שלום עולם", "windows-1255"),
        ("包裹已经按时送到了", "gb18030"),
        ("①こんにちは、ありがとう", "cp932"),
        ("안녕하세요 감사합니다", "cp949"),
    ],
)
def test_one_line_in_an_english_file_decides_the_guess_and_is_shown(text, encoding):
    read = table(f"{ENGLISH}2,{text}\n".encode(encoding))
    assert read.columns["a"][-1] == text
    assert read.decoding == Decoding(encoding, True, 62, f"2,{text}")
    assert f'line 62 reads "2,{text}"' in read.notes[0]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"])
def test_unicode_is_no_guess(encoding):
    read = table("id,a\n1,ε \ufffd\n".encode(encoding))
    assert (read.columns["a"], read.decoding.guessed, read.notes) == (["ε \ufffd"], False, [])


def test_a_stated_encoding_is_used():
    read = table("id,a\n1,Proszę wysłać\n".encode("cp1250"), encoding="Windows-1250")
    assert (read.columns["a"], read.decoding.guessed, read.notes) == (["Proszę wysłać"], False, [])
    assert all(table("id\n1\n".encode(name), encoding=name).columns == {"id": ["1"]} for name in ENCODINGS)


@pytest.mark.parametrize("name", ["polish", "base64"])
def test_an_unknown_encoding_is_refused(name):
    with pytest.raises(InputError, match=f'"{name}" is not an encoding'):
        table("id\n1\n", encoding=name)


@pytest.mark.parametrize("start", ["id,a\r\n1,café\r\n", "\ufeffid,a\r1,plain\r"])
def test_a_damaged_byte_in_utf8_is_refused_by_its_line(start):
    with pytest.raises(FileError, match='line 3: The byte 92 after "2,It" is not text in utf-8'):
        table(start.encode() + b"2,It\x92s open\n")
