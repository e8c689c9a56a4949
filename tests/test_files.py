"""Reading tables as people save them, and writing them safely."""

import gzip
import io
import zipfile

import numpy as np
import pandas as pd
import pytest

from knn_nb.command.cells import read_table
from knn_nb.command.columns import learn_reading, read_column, why_not_a_feature
from knn_nb.command.output import check_output, whole_file, write_table

CLEAN = "town,height,kind\nEspaña,1.5,a\nZürich,-1250.25,b\nSan José,,a\n"
EXPECTED = {
    "town": ["España", "Zürich", "San José"],
    "height": [1.5, -1250.25, np.nan],
    "kind": ["a", "b", "a"],
}
SEMICOLONS = CLEAN.replace(",", ";").replace(".", ",")
FORMS = {
    "old Mac line ends": CLEAN.replace("\n", "\r"),
    "bars": CLEAN.replace(",", "|"),
    "blank first line": "\n" + CLEAN,
    "sep line": "sep=;\n" + SEMICOLONS,
    "export details": "Plants, by town\nExported,2024\n\n" + CLEAN,
    "quoted title of two lines": '"Plants\nby town",,\n' + CLEAN,
    "trailing separator": CLEAN.replace("\n", ",\n"),
    "trailing separator on the rows only": CLEAN.replace("a\n", "a,\n").replace("b\n", "b,\n"),
    "not in the first column": "".join(f",{line}\n" for line in CLEAN.splitlines()),
    "thousands commas": CLEAN.replace("-1250.25", '"-1,250.25"'),
    "thousands points": SEMICOLONS.replace("1250", "1.250"),
    "thousands spaces": SEMICOLONS.replace("-1250", "−1\xa0250"),
    "quoted decimal commas": CLEAN.replace("1.5", '"1,5"').replace("-1250.25", '"-1250,25"'),
    "full-width digits": CLEAN.replace("1.5", "１．５"),
    "currency": CLEAN.replace("1.5", "$1.50"),
    "separate accents": CLEAN.replace("ñ", "n\u0303"),
}


@pytest.fixture
def read(tmp_path):
    def read(content, **options):
        path = tmp_path / "table.csv"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_table(path, **options)

    return read


def values(table):
    columns = {name: read_column(table, name, learn_reading(table, name)) for name in table.cells}
    return {name: list(column) for name, column in columns.items()}


def column_of(cells):
    return "x;y\n" + "".join(f"{cell};a\n" for cell in cells)


@pytest.mark.filterwarnings("ignore:Took row")
@pytest.mark.parametrize("form", FORMS)
def test_a_form_reads_like_the_clean_file(read, form):
    np.testing.assert_equal(values(read(FORMS[form])), EXPECTED)


@pytest.mark.parametrize("word", ["España", "≤5", "€5", "Ça", "榜才"])
def test_utf8_is_never_taken_for_cp1252(read, word):
    assert read(f"x,y\n{word},1\n").cells["x"].item() == word


def test_options_settle_what_is_ambiguous(read):
    assert values(read("x;y\n1.250;a\n", decimal=","))["x"] == [1250]
    assert values(read("x;y\n1.250;a\n", decimal="."))["x"] == [1.25]
    assert values(read("x;y\n1,250;a\n", like=read("x;y\n1,5;a\n")))["x"] == [1.25]
    assert values(read("город,n\nТула,1\n".encode("cp1251"), encoding="cp1251"))["город"] == [
        "Тула"
    ]
    assert values(read("1 a\n2 b\n", sep=" ", header=False))["column1"] == [1, 2]
    assert values(read("land,2020\nPeru,1\n", header=True))["2020"] == [1]


def archive(name):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as folder:
        folder.writestr(name, CLEAN)
    return packed.getvalue()


REFUSED = [
    ("", "empty"),
    ("x,y\n", "no rows"),
    ("1.5,2,a\n2.5,?,b\n", "--no-header"),
    ("y,n,a\nn,y,b\ny,n,a\n", "--no-header"),
    ("x;y\n1.250;a\n980;b\n", "'1.250'.*--decimal"),
    ("x;y\n1,5;a\n2,5;a\n3.5;b\n", "row 4 has '3.5'.*--decimal"),
    ("x,x,y\n1,2,a\n", "2 columns are called 'x'"),
    ("x,y\n1,a\n2,5,b\n3,a\n4,a\n", "Row 3 has a cell in column 3"),
    ("x,y\n" + "1,a\n" * 600 + "2,5,b\n", "line 602"),
    ('x,y\n1,"a\n2,b\n', "EOF inside string"),
    ("name,y\nAnn,1\nBo,2\nTotal,3\n", "Row 4, 'Total'"),
    (column_of([1, 2, "(3)"]), r"row 4 has '\(3\)'"),
    (column_of(["01/02/2024", "03/04/2024"]), "day first or month first"),
    (b"\xd0\xcf\x11\xe0\x00\x00", "save it as CSV"),
    (gzip.compress(CLEAN.encode())[:-12], "ended before"),
    (archive("table.csv"), "zip archive"),
    (archive("xl/workbook.xml"), "Cannot read table.csv"),
]


@pytest.mark.parametrize(("content", "cause"), REFUSED, ids=[cause for _, cause in REFUSED])
def test_an_error_names_its_cause(read, content, cause):
    with pytest.raises(ValueError, match=cause):
        values(read(content))


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_the_size_limit_counts_unpacked_bytes(read, monkeypatch, pack):
    monkeypatch.setattr("knn_nb.command.text.MAX_BYTES", 1000)
    with pytest.raises(ValueError, match="the limit"):
        read(pack(b"x,y\n" + b"1,a\n" * 1000))


@pytest.mark.parametrize("word", ["unknown", "#DIV/0!", "inf", "7,3:"])
def test_a_late_stray_word_is_announced_and_spoils_nothing(read, word):
    table = read(column_of([f"{n},125" for n in range(600)] + [word]))
    with pytest.warns(UserWarning, match=f"'{word}' in row 602"):
        np.testing.assert_equal(values(table)["x"], [*np.arange(600) + 0.125, np.nan])


def test_a_short_row_is_announced(read):
    with pytest.warns(UserWarning, match="Row 3 is short"):
        read("x,y,z\n1,2,3\n1,3\n4,5,6\n")


@pytest.mark.parametrize(
    "cells",
    [
        ["2024-02-01", "2024-01-31"],
        ["01/02/2024", "31/01/2024"],
        ["2/1/24", "1/31/24"],
        ["01.02.2024", "31.01.2024"],
        ["1 Feb 2024", "31 Jan 2024"],
    ],
)
def test_dates(read, cells):
    assert values(read(column_of(cells)))["x"] == list(pd.to_datetime(["2024-02-01", "2024-01-31"]))


@pytest.mark.parametrize("cell", ["01/02/2024", "2024-02-01", "1 Feb 2024"])
def test_new_dates_follow_the_training_table_unless_they_have_another_form(read, cell):
    reading = learn_reading(read(column_of(["31/01/2024"])), "x")
    assert read_column(read(column_of([cell])), "x", reading).item() == pd.Timestamp("2024-02-01")


def test_codes_stay_text(read):
    assert values(read(column_of(["007", "7", "None"])))["x"] == ["007", "7", "None"]


def test_new_rows_are_read_as_the_training_rows_were(read):
    reading = learn_reading(read(column_of(["0", "1", "3+"] * 3)), "x")
    assert list(read_column(read("X,z\n1,a\n", verbatim=True), "x", reading)) == ["1"]


@pytest.mark.parametrize(
    ("name", "cells", "is_left_out"),
    [
        ("Loan_ID", [5, 5, 9], True),
        ("customerId", [5, 5, 9], True),
        ("", [5, 7, 9], True),
        ("n", [3, 1, 2, *range(4, 20)], True),
        ("n", range(0, 300, 7), True),
        ("name", [f"plant {n}" for n in range(20)], True),
        ("x", ["?", "NA"], True),
        ("paid", [5, 7, 9], False),
        ("party_id", ["left", "right"] * 5, False),
        ("ACID", [5, 7, 9], False),
        ("x", [n * 37 % 101 for n in range(40)], False),
        ("x", np.arange(40) + 0.5, False),
    ],
)
def test_ids_are_left_out_and_measurements_are_not(read, name, cells, is_left_out):
    table = read(name + column_of(cells)[1:])
    assert bool(why_not_a_feature(table, name, learn_reading(table, name))) == is_left_out


def test_formulas_are_defused_and_numbers_are_not():
    cells = ["=A1", "+A1", "-2+3", "@SUM(A1)", "-$E5", "-2", "-1e-5", "-1,5", "+3", "-", ""]
    written = io.StringIO()
    write_table(pd.DataFrame({"=name": cells, "number": -1.5}), written)
    table = pd.read_csv(io.StringIO(written.getvalue()), dtype=str, keep_default_na=False)
    assert list(table["'=name"]) == ["'" + cell for cell in cells[:5]] + cells[5:]
    assert set(table["number"]) == {"-1.5"}


def test_a_line_break_in_a_cell_starts_no_new_row():
    written = io.StringIO()
    write_table(pd.DataFrame({"note": ["a\r=A1", "b\n=A1"]}), written)
    assert list(pd.read_csv(io.StringIO(written.getvalue()))["note"]) == ["a\n=A1", "b\n=A1"]


def test_an_output_never_replaces_an_input_under_another_name(tmp_path):
    table, link = tmp_path / "table.csv", tmp_path / "link.csv"
    table.write_text(CLEAN)
    link.symlink_to(table)
    with pytest.raises(ValueError, match="is an input"):
        check_output(link, [table], [".csv"])


def test_an_output_appears_whole_or_not_at_all(tmp_path):
    path = tmp_path / "out.csv"
    with pytest.raises(KeyboardInterrupt), whole_file(path) as draft:
        draft.write_text("half")
        raise KeyboardInterrupt
    assert list(tmp_path.iterdir()) == []
    path.touch(0o600)
    mode = path.stat().st_mode
    with whole_file(path) as draft:
        draft.write_text("whole")
    assert (path.read_text(), path.stat().st_mode) == ("whole", mode)
