"""The `knn-nb` command. A process is slow to start, so finer points call `main` directly."""

import gzip
import io
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import train_test_split

from knn_nb import KNNClassifierCV, KNNRegressorCV
from knn_nb.cli import main
from knn_nb.datasets import load_xy

COMMAND = shutil.which("knn-nb", path=sysconfig.get_path("scripts"))
SETTINGS = ["--k", "3", "--weights", "distance", "--scale", "range"]

rng = np.random.default_rng(0)
PLANTS = pd.DataFrame(
    {
        "id": [f"{n:03}" for n in range(40)],
        "height": rng.normal(0, 2, 40).round(2),
        "país": rng.choice(["España", "Perú"], 40),
        "width": np.where(np.arange(40) % 9 == 0, np.nan, rng.uniform(1, 5, 40).round(1)),
    }
)
PLANTS["kind"] = np.where(PLANTS["height"] + rng.normal(0, 1, 40) > 0, "árbol", "seto")
TABLE, NEW = PLANTS[:30], PLANTS[30:].drop(columns="kind")


def csv(table, **options):
    return table.to_csv(index=False, **{"lineterminator": "\n", **options})


def workbook(table):
    file = io.BytesIO()
    table.to_excel(file, index=False)
    return file.getvalue()


def with_gaps(table):
    lines = [f"{line},," for line in csv(table).splitlines()]
    return "\n".join([*lines[:3], "", ",,,,", *lines[3:], ",,,,", ""])


FORMS = {
    "commas": csv,
    "semicolons": lambda table: csv(table, sep=";"),
    "tabs": lambda table: csv(table, sep="\t"),
    "decimal commas": lambda table: csv(table, sep=";", decimal=","),
    "byte-order mark": lambda table: csv(table).encode("utf-8-sig"),
    "UTF-16": lambda table: csv(table, sep="\t").encode("utf-16"),
    "cp1252": lambda table: csv(table).encode("cp1252"),
    "CRLF": lambda table: csv(table, lineterminator="\r\n"),
    "spaces": lambda table: csv(table).replace(",", " , "),
    "question marks": lambda table: csv(table, na_rep="?"),
    "NA": lambda table: csv(table, na_rep="NA"),
    "empty rows and columns": with_gaps,
    "title": lambda table: "Plants, 2024\n\n" + csv(table),
    "capitals": lambda table: csv(table.rename(columns=str.upper)),
    "another order": lambda table: csv(table.iloc[:, ::-1]),
    "gzip": lambda table: gzip.compress(csv(table).encode()),
    "workbook": workbook,
}
PAIRS = list(zip(FORMS, [*FORMS][1:] + ["commas"]))[::2]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    save("table.csv", csv(TABLE))
    save("new.csv", csv(NEW))


def save(name, content):
    Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())


def run(*arguments):
    return subprocess.run([COMMAND, *arguments], capture_output=True, encoding="utf-8")


@pytest.fixture
def call(capsys):
    def call(*arguments, status=0):
        assert main(arguments) == status, capsys.readouterr().err
        return capsys.readouterr()

    return call


def parse(output):
    return pd.read_csv(io.StringIO(output), dtype=str, keep_default_na=False)


@pytest.fixture(scope="module")
def model():
    features = TABLE[["height", "país", "width"]]
    return KNNClassifierCV(3, weights="distance", scale="range").fit(features, TABLE["kind"])


def check_answers(output, model):
    answers, features = parse(output), NEW.drop(columns="id")
    assert list(answers.columns[-3:]) == ["prediction", "probability_seto", "probability_árbol"]
    assert list(answers["prediction"]) == list(model.predict(features))
    np.testing.assert_allclose(answers.iloc[:, -2:].astype(float), model.predict_proba(features))
    return answers


@pytest.mark.parametrize(("table_form", "new_form"), PAIRS)
def test_the_installed_command_answers_as_python_does(table_form, new_form, model):
    save("table", FORMS[table_form](TABLE))
    save("new", FORMS[new_form](NEW))
    result = run("predict", "table", "new", "--target", "kind", *SETTINGS)
    assert result.returncode == 0, result.stderr
    answers = check_answers(result.stdout, model).rename(columns=str.lower)
    assert list(answers["id"]) == list(NEW["id"])
    assert "left out 'id'" in result.stderr.lower() and "classification" in result.stderr


@pytest.mark.parametrize(("new_form", "table_form"), PAIRS)
def test_each_form_in_the_other_role(table_form, new_form, model, call):
    save("table", FORMS[table_form](TABLE))
    save("new", FORMS[new_form](NEW))
    check_answers(call("predict", "table", "new", "--target", "kind", *SETTINGS).out, model)


def test_the_installed_command_stops_at_a_missing_header():
    save("table.csv", csv(TABLE, header=False))
    result = run("evaluate", "table.csv")
    assert (result.returncode, result.stdout, result.stderr.count("\n")) == (1, "", 1)
    assert "--no-header" in result.stderr


def test_help_loads_nothing_heavy():
    script = [sys.executable, "-X", "importtime", "-c", "import knn_nb.cli as c; c.main(['-h'])"]
    result = subprocess.run(script, capture_output=True, text=True, check=True)
    assert "evaluate" in result.stdout and "argparse" in result.stderr
    assert "numpy" not in result.stderr


def test_without_a_header_new_may_lack_the_target(call, model):
    save("table.csv", csv(TABLE[["kind", "height", "país", "width"]], header=False))
    save("new.csv", csv(NEW.drop(columns="id"), header=False))
    options = ["--no-header", "--target", "column1", *SETTINGS]
    check_answers(call("predict", "table.csv", "new.csv", *options).out, model)


@pytest.mark.filterwarnings("ignore:Some queries")  # two unmeasured penguins
def test_evaluate_scores_rows_that_took_no_part_in_the_choice(call):
    X, y = load_xy("penguins")
    X = X[["bill_depth_mm", "flipper_length_mm", "body_mass_g", "year"]]
    X_train, X_test, y_train, y_test = train_test_split(X, y, random_state=4, stratify=y)
    model = KNNClassifierCV(scale=None).fit(X_train, y_train)
    options = "--ignore island,sex --ignore BILL_length_mm --scale none --seed 4 --plot k.png"
    output = call("evaluate", "penguins", *options.split()).out
    rows = [line.split() for line in output.splitlines()]
    accuracy, majority = model.score(X_test, y_test), (y_test == "Adelie").mean()
    assert ["accuracy", f"{accuracy:.3f}", f"{majority:.3f}"] in rows
    for label, counts in pd.crosstab(y_test, model.predict(X_test)).iterrows():
        assert [label, *map(str, counts)] in rows
    assert Path("k.png").read_bytes().startswith(b"\x89PNG")


def test_regression_gives_an_interval_and_the_rows_that_voted(call):
    options = ["--target", "width", "--ignore", "kind", "--explain", "-o", "out.csv", *SETTINGS]
    output, messages = call("predict", "table.csv", "new.csv", *options)
    assert output == "" and "regression" in messages and "4 rows with no target" in messages
    known, features = TABLE.dropna(), ["height", "país"]
    model = KNNRegressorCV(3, weights="distance", scale="range")
    model.fit(known[features], known["width"])
    answers = pd.read_csv("out.csv")
    np.testing.assert_allclose(answers["prediction"], model.predict(NEW[features]))
    interval = model.predict_interval(NEW[features])
    np.testing.assert_allclose(answers[["lower_90", "upper_90"]], interval)
    nearest = model.explain(NEW[features]).groupby("query")["neighbor"].first()
    for voters, row in zip(answers["neighbors"], nearest, strict=True):
        assert voters.startswith(f"row {row + 2} ({TABLE['width'][row]:g}, ")


def test_cells_and_labels_come_out_as_they_went_in(call):
    save("table.csv", "x,y\n-1.5,01\n-1.4,01\n3,=A1\n3.1,=A1\n")
    save("new.csv", "prediction,x\n007,-1.50\n@A1,3e0\n1.10,?\n")
    answers = parse(call("predict", "table.csv", "new.csv", "--k", "1").out)
    assert list(answers["prediction"]) == ["007", "'@A1", "1.10"]
    assert list(answers["x"]) == ["-1.50", "3e0", "?"]
    assert list(answers["prediction_knn"][:2]) == ["01", "'=A1"]


def test_a_category_that_training_lacks_is_announced(call):
    save("new.csv", csv(NEW).replace("Perú", "Peru"))
    assert "No training row has país 'Peru'." in call("predict", "table.csv", "new.csv").err


@pytest.mark.parametrize(("word", "twin"), [("seto", "SETO"), ("seto", "seto."), ("Perú", "perú")])
def test_a_category_spelled_two_ways_is_announced(call, word, twin):
    save("table.csv", csv(TABLE).replace(word, twin, 1))
    messages = call("evaluate", "table.csv", *SETTINGS).err.splitlines()
    assert any(f"{twin!r}" in line and "count as different" in line for line in messages)


@pytest.mark.parametrize("table", ["penguins", "riding_mowers"])
def test_the_chosen_settings_can_be_passed_back(call, table):
    output = call("evaluate", table).out
    chosen = output.partition("training rows: ")[2].splitlines()[0].split()
    assert len(chosen) == 10 and call("evaluate", table, *chosen).out == output


def test_leaks_are_announced(call):
    leaky = TABLE.assign(code=TABLE["kind"].str.len())
    save("table.csv", csv(pd.concat([leaky, leaky])))
    messages = call("evaluate", "table.csv", "--target", "kind", *SETTINGS).err
    assert "'code' gives the target away" in messages and "had a copy in training" in messages


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("evaluate absent.csv", "No such file"),
        ("evaluate table.csv --target knid", "no column 'knid'"),
        ("evaluate table.csv --target id", "too many to be classes"),
        ("evaluate table.csv --task regression", "'kind'"),
        ("evaluate table.csv --k 500", "500"),
        ("evaluate table.csv --metric taxi", "taxi"),
        ("evaluate table.csv --scoring best", "best"),
        ("evaluate table.csv --target height --scoring roc_auc", "needs classes"),
        ("evaluate table.csv --encoding klingon", "klingon"),
        ("evaluate table.csv --target height --class-weight balanced", "--class-weight"),
        ("evaluate table.csv --ignore height,país,width", "no column to predict from"),
        ("evaluate table.csv --plot absent/k.png", "no folder"),
        ("predict table.csv new.csv --target país", "new.csv has no column 'kind'"),
        ("predict table.csv new.csv -o new.csv", "is an input"),
        ("predict table.csv new.csv -o out.xlsx", "must end in"),
    ],
)
def test_an_error_names_its_cause_and_writes_nothing(call, arguments, cause):
    output, messages = call(*arguments.split(), status=1)
    assert output == "" and cause in messages.splitlines()[-1]
    assert {path.name for path in Path().iterdir()} == {"table.csv", "new.csv"}
    assert Path("new.csv").read_bytes() == csv(NEW).encode()


def test_explaining_rows_that_have_no_voters(call):
    save("new.csv", "height,país,width\n?,?,?\n")
    output, messages = call("predict", "table.csv", "new.csv", "--explain", *SETTINGS)
    assert list(parse(output)["neighbors"]) == [""] and "no neighbour" in messages


def test_predicting_a_third_time_keeps_the_earlier_answers(call):
    save("new.csv", csv(NEW.assign(prediction="first", prediction_knn="second")))
    answers = parse(call("predict", "table.csv", "new.csv", *SETTINGS).out)
    assert set(answers["prediction_knn"]) == {"second"}
    assert set(answers["prediction_knn_knn"]) <= set(TABLE["kind"])


def test_the_chosen_options_include_the_class_weight(call):
    output = call("evaluate", "table.csv", "--class-weight", "balanced", *SETTINGS).out
    assert "--class-weight balanced" in output


def test_k_must_be_a_list_of_whole_numbers(capsys):
    with pytest.raises(SystemExit):
        main(["evaluate", "table.csv", "--k", "1-10"])
    assert "like 1,5,15" in capsys.readouterr().err


def test_a_score_that_needs_every_class_names_the_rare_one(call):
    Path("rare.csv").write_text(csv(PLANTS.assign(kind=["hierba", *PLANTS["kind"][1:]])), "utf-8")
    _, messages = call("evaluate", "rare.csv", "--scoring", "neg_log_loss", status=1)
    assert "'hierba' has too few rows" in messages
