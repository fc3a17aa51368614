"""`certify --model` on fresh rows, for models that have a rule or were never saved."""

import numpy as np
import polars as pl
import pytest

import eout
from eout.cli.app import main


def table(seed, n=600):
    a, b, luck = np.random.default_rng(seed).normal(size=(3, n))
    kind = np.array(["low", "mid", "top"])[np.digitize(2 * a + luck, [-1, 1])]
    return pl.DataFrame({"a": a, "side": b > 0, "amount": 2 * a + luck, "kind": kind})


def fit(target, **options):
    rows = table(0).select("a", target)
    return eout.fit(rows, target, models="ridge" if target == "amount" else "lda", cv=3, **options)


def measured(certification, name):
    return [one for one in certification.measures["model"] if one.name == name]


@pytest.mark.parametrize("target", ["amount", "kind"])
def test_coverage_is_that_of_the_saved_intervals_or_sets(target):
    result, rows = fit(target, guarantee={"coverage": 0.85}), table(1)
    given, truth = result.model.predict_table(rows), rows[target]
    if target == "amount":
        held = truth.is_between(given["lower"], given["upper"])
    else:
        held = given["labels"].str.contains(truth, literal=True)
    whole, off, on = measured(eout.certify_table(rows, model=result, by="side"), "coverage")
    assert whole.limit < whole.observed == pytest.approx(held.mean())
    assert on.observed == pytest.approx(held.filter(rows["side"]).mean())
    assert off.n + on.n == whole.n


def test_the_error_among_answers_is_that_of_the_saved_abstention():
    result, rows = fit("kind", guarantee={"error": 0.2}), table(1)
    given = result.model.predict_table(rows)
    wrong = (given["prediction"] != rows["kind"]).filter(~given["abstain"])
    (error,) = measured(eout.certify_table(rows, model=result.model), "answered_error")
    assert (error.n, error.observed) == (len(wrong), pytest.approx(wrong.mean()))
    assert len(wrong) < len(rows)
    anew = eout.certify_table(rows, model=result, guarantee={"error": 0.3})
    assert not measured(anew, "answered_error")


def test_a_result_serves_as_its_folder_does():
    result = fit("kind", out="out", report=False)
    by_folder, by_result = (eout.certify_table(table(1), model=one) for one in ("out", result))
    assert by_folder.to_dict() == by_result.to_dict()
    assert eout.label(table(1), 20, "sheet", model=result).rows <= 20
    with pytest.raises(eout.InputError, match="repeats rows"):
        eout.certify_table(table(0), model=result)
    with pytest.raises(eout.InputError, match="model cannot be a dict"):
        eout.certify_table(table(1), model={"a": 1})


def test_a_score_for_one_of_many_classes_gets_its_auc(capsys):
    table(1).write_csv("t.csv")
    assert main(["certify", "t.csv", "--target", "kind", "--score", "a", "--positive", "top"]) == 0
    assert 'for "top": AUC 0.9' in capsys.readouterr().out


def test_a_score_for_an_amount_is_sent_to_pred():
    with pytest.raises(eout.InputError, match="Give predicted numbers with --pred"):
        eout.certify_table(table(1), "amount", score="a")


def test_a_saved_rule_can_be_gated():
    result = fit("amount", guarantee={"coverage": 0.85})
    low, high = (
        eout.certify_table(table(1), model=result, require={"coverage": v}) for v in (0.7, 0.97)
    )
    assert not low.unmet and "coverage is certified only as" in high.unmet[0]
    assert len(measured(low, "coverage")) == 1
    with pytest.raises(eout.InputError, match="saved with abstention"):
        eout.certify_table(table(1), model=result, measure="answered_error")


def test_sets_are_sought_under_the_models_own_costs():
    result = fit("kind", cost={"top": 3})
    certified = eout.certify_table(table(1), model=result, guarantee={"coverage": 0.9})
    assert certified.certificates["model"].loss == result.certificate.loss
