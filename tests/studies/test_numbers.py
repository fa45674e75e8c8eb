import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from studies.design.numbers import read_number, read_range


@pytest.mark.parametrize(
    ("typed", "english", "german"),
    [
        *((typed, 25, 25) for typed in (" 25 ", "+25", "025", "25.", "25,0", "２５", "٢٥")),
        *((typed, -1.5, -1.5) for typed in ("-1.5", "−1,5", "- 1,50")),
        *((typed, 1234567.5, 1234567.5) for typed in ("1,234,567.5", "1.234.567,5", "1\u202f234\u202f567,5")),
        ("1’000", 1000, 1000),
        ("0,125", 0.125, 0.125),
        (".125", 0.125, 0.125),
        ("1,000", 1000, 1),
        ("1.750", 1.75, 1750),
    ],
)
def test_a_number_is_read_as_people_type_it(typed, english, german):
    assert (read_number(typed), read_number(typed, ",")) == (english, german)


@pytest.mark.parametrize(
    "typed", ["", "-", ".", "nan", "inf", "1e3", "1_0", "2 5", "1.2.3", "4, 5", "25 years", "9" * 400]
)
def test_what_is_not_one_number_is_refused(typed):
    with pytest.raises(ValueError):
        read_number(typed)


@settings(derandomize=True, deadline=None)
@given(st.integers(-(10**12), 10**12), st.sampled_from([",.", ".,", " ,", "'."]), st.sampled_from(".,"))
def test_any_amount_reads_back_in_any_convention(cents, marks, language):
    typed = f"{cents / 100:,.2f}".translate(str.maketrans(",.", marks))
    assert read_number(typed, language) == cents / 100


@pytest.mark.parametrize(
    ("spellings", "inside"),
    [
        (["2", "2,0"], [2]),
        (["1 to 3", "1-3", "1 – 3", "between 1 and 3", "From 1 to 3"], [1, 2, 3]),
        (["-2 to -1", "-2--1"], [-2, -1]),
        (["2+", ">=2", "≥ 2", "at least 2", "2 or more", "2 and over", "> 1", "over 1"], [2, 3, 4]),
        (["<= 0", "up to 0", "0 or less", "under 1", "<1"], [-2, -1, 0]),
    ],
)
def test_a_range_is_read_as_people_type_it(spellings, inside):
    for low, high in map(read_range, spellings):
        assert [number for number in range(-2, 5) if low <= number <= high] == inside
