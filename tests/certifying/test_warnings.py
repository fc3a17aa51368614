"""`certify` says when a table suggests that its limits are about the wrong thing."""

import numpy as np
import polars as pl
import pytest

import eout


def scored(n=600, seed=0):
    rng = np.random.default_rng(seed)
    risk = rng.random(n)
    bad = rng.random(n) < risk
    return pl.DataFrame({"loan_id": np.arange(n), "bad": bad, "risk": risk, "said": risk > 0.5})


def codes(result):
    return {one.code for one in result.findings}


@pytest.mark.parametrize(
    ("score", "reversed_"),
    [
        (pl.col("risk"), False),
        (1 - pl.col("risk"), True),
        (700 - 300 * pl.col("risk"), True),
        (1.0 * (pl.col("risk") < 0.7), True),
        (pl.lit(0.5), False),
        (pl.col("risk").shuffle(0), False),
    ],
)
def test_a_score_that_runs_the_other_way_is_named(score, reversed_):
    result = eout.certify_table(scored().with_columns(s=score), "bad", score="s")
    assert ("reversed_score" in codes(result)) == reversed_


def test_ids_that_repeat_are_named_unless_they_are_the_groups():
    once, joined = scored(), pl.concat([scored(100)] * 6)
    model = eout.fit(scored(seed=1).select("bad", "risk"), "bad", models="lda").model
    for subject in ({"pred": "said"}, {"model": model}):
        assert "repeated_id" in codes(eout.certify_table(joined, "bad", **subject))
        assert not codes(eout.certify_table(once, "bad", **subject))
        assert not codes(eout.certify_table(joined, "bad", groups="loan_id", **subject))


def test_the_gate_says_which_of_several_models_passed(cli):
    scored().with_columns(poor=~pl.col("said")).write_csv("t.csv")
    words = "certify t.csv --target bad --pred said --pred poor --max-error 0.4"
    done = cli(*words.split())
    assert done.status == 0
    assert 'for "said", met' in done.out
    assert 'for "poor", not met' in done.out
