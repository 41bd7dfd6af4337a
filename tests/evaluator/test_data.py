import pandas
import polars as pl
import pytest

from calibrant import CalibrantError, DataLoader

ROWS = pl.DataFrame({"topic": ["a"] * 30 + ["b"] * 10 + ["c"], "text": [f"T{n}" for n in range(1, 42)]})


def test_numbers_are_numeric_but_ids_and_codes_stay_as_written(tmp_path):
    (tmp_path / "rows.csv").write_text("Key;size;share;code;ok\n1;3;0.5;007;TRUE\n2;;-1;12;false\n")
    data = DataLoader.load_csv(tmp_path / "rows.csv", "rows", id_column="key")
    assert data.data.rows() == [("1", 3, 0.5, "007", True), ("2", None, -1.0, "12", False)]


@pytest.mark.parametrize("data_format", ["csv", "json", "parquet"])
def test_each_format_gives_the_same_rows(tmp_path, data_format):
    getattr(ROWS, f"write_{data_format}")(file := tmp_path / f"rows.{data_format}")
    loaded = getattr(DataLoader, f"load_{data_format}")(file_path=str(file), name="rows")
    assert loaded.data.drop("id").equals(ROWS)


def test_a_pandas_frame_is_taken_too():
    frame = pandas.DataFrame({"id": [5], "text": ["T"]})
    assert DataLoader.load_from_dataframe(frame, "rows").data.rows() == [("5", "T")]


def test_a_sample_takes_its_share_of_each_stratum_and_keeps_the_ids():
    data = DataLoader.load_from_dataframe(ROWS, "rows")
    sample = data.stratified_sample_by_columns(["topic"], 0.1, seed=1)
    assert sample.data["topic"].to_list() == ["a", "a", "a", "b", "c"]
    assert all(text == f"T{number}" for number, text in sample.data["id", "text"].rows())
    assert sample.data.equals(data.stratified_sample_by_columns(["topic"], 0.1, seed=1).data)
    assert not sample.data.equals(data.stratified_sample_by_columns(["topic"], 0.1, seed=2).data)
    assert sample.sampling_info["stratification_columns"] == ["topic"]


@pytest.mark.parametrize(
    ("columns", "share", "cause"),
    [(["topik"], 0.1, 'Did you mean "topic"'), ([], 0.1, "one column"), (["topic"], 10, "as in 0.1")],
)
def test_a_sample_that_makes_no_sense_is_refused(columns, share, cause):
    with pytest.raises(CalibrantError, match=cause):
        DataLoader.load_from_dataframe(ROWS, "rows").stratified_sample_by_columns(columns, share)


def test_a_broken_row_is_not_left_out_in_silence(tmp_path):
    (tmp_path / "rows.csv").write_text("id,text\n1,a\n2,b,extra\n3,c\n4,d\n")
    with pytest.raises(CalibrantError, match="line 3"):
        DataLoader.load_csv(tmp_path / "rows.csv", "rows")


def test_a_pandas_frame_may_mix_kinds_of_value():
    chats = [[{"role": "user", "content": "Hi"}], [{"role": "user", "content": [{"type": "text", "text": "Hi"}]}]]
    frame = pandas.DataFrame(
        {"a": ["Lima", 42], "chat": chats, "meta": [{"x": 1}, {"y": 2}], 7: [pandas.NA, (1, "b")], "big": [2**70, 1]}
    )
    read = DataLoader.load_from_dataframe(frame).table
    assert read.record(0) == {"id": "1", "a": "Lima", "chat": chats[0], "meta": {"x": 1}, "7": None, "big": 2**70}
    assert read.record(1) == {"id": "2", "a": 42, "chat": chats[1], "meta": {"y": 2}, "7": [1, "b"], "big": 1}
    assert read.earlier["meta"] == [{"x": 1, "y": None}, {"x": None, "y": 2}]


def test_a_guessed_encoding_is_told_and_can_be_corrected(tmp_path):
    (file := tmp_path / "rows.csv").write_bytes("id,text\n1,Başkent\n".encode("cp1254"))
    with pytest.warns(UserWarning, match='line 2 reads "1,Baþkent"'):
        DataLoader.load_csv(file)
    assert DataLoader.load_csv(file, encoding="windows-1254").data["text"].to_list() == ["Başkent"]
