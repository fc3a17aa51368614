"""Every kind of predictor, input and rule either has SQL or is refused with a reason."""

from dataclasses import replace
from typing import get_args

import pytest

import eout
from eout.export.sql.dialects import DIALECTS
from eout.export.sql.distances import staged
from eout.export.sql.inputs import branch_test, linear_terms
from eout.export.sql.pieces import split
from eout.export.sql.query import to_sql
from eout.export.sql.rules import decision
from eout.export.sql.scores import scores, size
from eout.features.inputs import Input, LevelInput, NumberInput
from eout.model.predictors import KINDS, Predictor
from eout.model.rules import Rule
from tests.export.loans import fitted


@pytest.mark.parametrize("kind", KINDS.values())
def test_a_predictor_is_written(kind):
    def handles(function):
        return function.dispatch(kind) is not function.dispatch(object)

    assert handles(size)
    assert handles(scores) or handles(staged)


@pytest.mark.parametrize("kind", get_args(Input))
def test_an_input_is_split_into_plain_ones_or_refused(kind):
    assert kind in split.registry


@pytest.mark.parametrize("kind", [NumberInput, LevelInput])
def test_a_plain_input_is_written_for_linear_models_and_trees(kind):
    assert kind in linear_terms.registry
    assert kind in branch_test.registry


@pytest.mark.parametrize("kind", Rule.__subclasses__())
def test_a_rule_is_written(kind):
    assert kind in decision.registry


def test_an_unknown_kind_is_refused_with_the_remedy():
    model, sql = fitted("ridge", "amount"), DIALECTS["sqlite"]()
    with pytest.raises(eout.InputError, match=r"has no SQL.*eout predict"):
        to_sql(replace(model, parts=(replace(model.parts[0], predictor=Predictor()),)))
    for write in (decision, linear_terms, branch_test):
        with pytest.raises(eout.InputError, match=r"has no SQL.*eout predict"):
            write(object(), None, None, sql)
