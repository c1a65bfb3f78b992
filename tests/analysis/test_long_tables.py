import pandas as pd
import pytest

from bnsoc.analysis import reader
from tests.analysis.offers import campaign

RATE = "rule.messages.Offer.rate"
STUDIES = {
    "a number": {"sweep": {RATE: [0, 0.1, 0.3]}},
    "subgroups": {"sweep": {RATE: [0.1, 0.3], "steps": [2, 3]}, "record": {"by": "Age", "every": 2}},
    "unequal runs": {"sweep": {"replicates": [1, 3], RATE: [0.1, 0.3]}, "policies.few.steps": 5},
    "draws": {
        "sweep": {"seed": [1, 2], "cpts.Buys.table.heard.yes": [0.5, 0.7]},
        "uncertainty": {"draws": 3, "parameters": {RATE: {"between": [0, 0.4]}}},
    },
    "shared runs": {"sweep": {RATE: [0.1, 0.3]}, "uncertainty": {"draws": 3}, "record.by": "Age"},
}


def tables(result):
    return [result.table, result.compare(), result.summary(), result.seedings()]


@pytest.mark.parametrize("changes", STUDIES.values(), ids=STUDIES)
def test_each_point_of_a_sweep_has_the_rows_of_a_study_of_its_own(changes):
    study = campaign({"replicates": 3, "outcome.worth": 5} | changes)
    swept, keys = tables(study.run()), list(study.spec.sweep)
    for point in (study.variants[0].point, study.variants[-1].point):
        for whole, own in zip(swept, tables(study.override({"sweep": None, **point}).run()), strict=True):
            rows = whole[(whole[keys] == pd.Series(point)).all(axis=1)].drop(columns=keys).reset_index(drop=True)
            pd.testing.assert_frame_equal(rows, own)


@pytest.mark.parametrize("changes", STUDIES.values(), ids=STUDIES)
def test_tables_do_not_depend_on_how_much_is_read_at_once(changes, monkeypatch):
    study = campaign({"replicates": 3} | changes)
    stacked = tables(study.run())
    monkeypatch.setattr(reader, "MAX_STACKED", 1)
    for found, expected in zip(tables(study.run(batch_size=2)), stacked, strict=True):
        pd.testing.assert_frame_equal(found, expected, check_exact=True)


def test_renaming_in_one_table_leaves_the_next_alone():
    study = campaign({"replicates": 2})
    first, expected = study.run().table, study.run().table.copy(deep=True)
    first.columns.name = "measure"
    first["policy"] = first["policy"].cat.rename_categories(str.upper)
    second = study.run().table
    assert second.columns.name is None
    pd.testing.assert_frame_equal(second, expected)
