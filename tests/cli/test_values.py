from argparse import ArgumentTypeError

import numpy as np
import pandas
import pytest
from hypothesis import given
from hypothesis import strategies as st

from minority_env.cli.values import Axis, ValueType, parse_setting


@pytest.mark.parametrize(
    ("text", "value"),
    [("3", 3), ("2e7", 20_000_000), ("2.5e3", 2500), ("1_000", 1000), ("2.0", 2.0), ("1e-2", 0.01),
     ("1e300", 1e300), ("None", None), ("true", True), ("linear", "linear"), ("[1,0.5]", [1, 0.5])],
)  # fmt: skip
def test_one_value(text, value):
    assert (parse_setting(text), type(parse_setting(text))) == (value, type(value))


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("3,", [3]),
        ("sign, linear", ["sign", "linear"]),
        ("none,1", [None, 1]),
        ("2:4", [2, 3, 4]),
        ("0:0.3:0.1", [0.0, 0.1, 0.2, 0.3]),
        ("0:1:0.4", [0.0, 0.4, 0.8]),
        ("0.1:-0.1:-0.1", [0.1, 0.0, -0.1]),
        ("1:1000:x10", [1, 10, 100, 1000]),
        ("0.5:3:x2", [0.5, 1.0, 2.0]),
        ("1,5:7", [1, 5, 6, 7]),
    ],
)
def test_lists_and_ranges(text, values):
    assert isinstance(parse_setting(text), Axis)
    assert repr(parse_setting(text)) == repr(values)


@pytest.mark.parametrize(
    "text",
    [
        "1:",
        "a:b",
        "1:2:3:4",
        "0:1:0",
        "1:0",
        "0:8:x2",
        "1:8:x1",
        "0:1:1e-9",
        "0:inf",
        "0:nan",
        "[1",
    ],
)
def test_malformed_values(text):
    with pytest.raises(ArgumentTypeError):
        parse_setting(text)


@given(st.integers(-50, 50), st.integers(0, 30), st.integers(1, 25))
def test_a_range_holds_the_decimals_that_one_would_type(start, steps, step):
    typed = [(start + count * step) / 100 for count in range(steps + 1)]
    assert parse_setting(f"{typed[0]}:{typed[-1]}:{step / 100}") == typed


@pytest.mark.parametrize(
    ("kind", "numbers", "lists"),
    [
        (
            ValueType.OTHER,
            "0,01 0,1 0,50 -2,5 1,25 1,5e-3 0:0,05",
            "0,1, 1,100 0,0.5 0,1,2 1e-3,1e-2",
        ),
        (ValueType.COUNT, "5,001 1,501 1,000,001", "0,1 2,3 101,301 51,101"),
        (ValueType.ROUNDS, "500,000 2,500 125,500 2,5e6", "0,1000 10,20 0,1e6 100,500,"),
    ],
)
def test_commas_inside_a_number_are_refused_and_lists_are_not(kind, numbers, lists):
    for text in numbers.split():
        with pytest.raises(ArgumentTypeError, match="comma"):
            parse_setting(text, kind)
    for text in lists.split():
        assert parse_setting(text, kind) == [float(item) for item in text.split(",") if item]


def test_a_text_file_of_numbers_as_a_spreadsheet_saves_it(tmp_path):
    file = tmp_path / "numbers.csv"
    file.write_bytes(b"\xef\xbb\xbf40\r\n 0.5\r\n\r\n")
    assert parse_setting(f"@{file}") == [40, 0.5]
    file.write_text('40\n""\n60\n')
    with pytest.raises(ArgumentTypeError, match=r"line 2 .* is empty"):
        parse_setting(f"@{file}")
    file.write_text("40\n0,5\n")
    with pytest.raises(ArgumentTypeError, match=r"line 2 .* one number, not '0,5'"):
        parse_setting(f"@{file}")


def test_the_header_that_pandas_writes_is_never_a_value(tmp_path):
    values = pandas.Series([40, 50, 60])
    values.to_csv(file := tmp_path / "numbers.csv", index=False)
    with pytest.raises(ArgumentTypeError, match="a value, or the header that pandas writes"):
        parse_setting(f"@{file}")
    values.to_csv(file, index=False, header=False)
    assert parse_setting(f"@{file}") == [40, 50, 60]
    (values - 40).rename("capacity").to_csv(file, index=False)
    assert parse_setting(f"@{file}") == [0, 10, 20]
    np.savetxt(file := tmp_path / "numbers.txt", values - 40, header="a comment")
    assert repr(parse_setting(f"@{file}")) == "[0, 10, 20]"


@pytest.mark.parametrize("missing", ["NA", "#N/A", "None"])
def test_a_missing_first_value_is_no_heading(tmp_path, missing):
    file = tmp_path / "numbers.txt"
    file.write_text(f"{missing}\n40\n50\n")
    with pytest.raises(ArgumentTypeError, match=r"line 1 .* must be one number"):
        parse_setting(f"@{file}")
