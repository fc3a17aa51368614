"""Every kind of predictor, input and rule gives one answer from the model file, SQL and ONNX, or
is refused with a remedy."""

from dataclasses import replace
from typing import get_args

import pytest

from eout import InputError
from eout.export.onnx.inputs import block
from eout.export.onnx.rules import answers
from eout.export.onnx.scores import scores
from eout.features.inputs import Input
from eout.model.model import output_rule
from eout.model.predictors import KINDS
from eout.model.rules import Rule
from eout.model.storage import dumps, loads
from tests.export import databases, test_onnx
from tests.model import made

# The rows are odd on purpose, and `predict_table` warns of that.
pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

LINKS = [(0, "identity"), (0, "log"), (2, "logit"), (2, "identity"), (3, "logit"), (3, "sign")]


def models():
    """Each predictor under each link and on text, and each rule on an average of them all."""
    for kind in KINDS:
        for n, link in LINKS:
            columns = made.PLAIN if link == "logit" else ("income", "age", "seen")
            part = made.part(kind, n, link, columns, sharpness=0.8 if n else 1)
            yield made.model([part], n)
        yield made.model([made.part(kind, 2, columns=("remark", "age"))], 2)
    for n in (0, 2, 3):
        weights = enumerate(KINDS, 1)
        parts = [made.part(kind, n, columns=("age", "town"), weight=w / 3) for w, kind in weights]
        yield from made.with_each_rule(made.model(parts, n))
    card = replace(made.part("additive", 2, columns=("age", "town")), learner="scorecard")
    yield from made.with_each_rule(made.model([card], 2))


def refusal(check, *arguments):
    try:
        check(*arguments)
    except InputError as error:
        return str(error)
    return None


def test_the_file_sql_and_onnx_give_the_same_answer_or_a_clear_refusal():
    rows = made.new_rows()
    for model in models():
        stored = loads(dumps(model), "model.json")
        tables = [one.predict_table(rows) for one in (model, stored)]
        assert tables[0].equals(tables[1])
        sql = refusal(databases.assert_agrees, stored, rows, "sqlite")
        onnx = refusal(test_onnx.assert_agrees, stored, rows)
        if "remark" in model.features:
            assert '--drop "remark"' in onnx
            assert '--drop "remark"' in sql
        else:
            assert (sql, onnx) == (None, None)


def test_those_models_hold_every_kind_of_input_and_rule():
    def concrete(kind):
        return {own for one in kind.__subclasses__() for own in concrete(one)} or {kind}

    every = list(models())
    inputs = {type(entry) for model in every for part in model.parts for entry in part.inputs}
    assert inputs == set(get_args(Input))
    assert {type(output_rule(model)) for model in every} == concrete(Rule)


@pytest.mark.parametrize("write", [block, scores, answers])
def test_an_unknown_kind_has_no_onnx_form(write):
    with pytest.raises(InputError, match=r"no ONNX form.*eout predict"):
        write(object(), None)
