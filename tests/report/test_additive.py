"""The curves and pairs that a report shows are the whole of an additive model."""

import numpy as np
import polars as pl

import eout
from eout.report.sections.additive import additive_panel, terms_of


def test_the_shown_terms_add_up_to_the_prediction():
    rng = np.random.default_rng(0)
    a, b, noise = rng.normal(size=(3, 600))
    town = rng.choice(["x", "y", "z"], 600)
    y = np.abs(a) + 2 * b * (town == "x") + 0.2 * noise
    frame = pl.DataFrame({"a": a, "b": b, "town": town})
    model = eout.fit(frame.with_columns(y=y), "y", models="additive", holdout=0, cv=2).model
    additive = model.parts[0].predictor
    terms = terms_of(additive, model, frame)
    assert {"a", "b × town"} <= {term.name for term in terms}
    added = sum(
        term.adds(*(one.block(frame[one.name].to_list()) for one in term.quantities))
        for term in terms
    )
    np.testing.assert_allclose((additive.intercept + added)[:, 0], model.predict(frame), atol=1e-9)
    panel = additive_panel(additive, model, frame)
    assert "a" in [chart.title for chart in panel.charts]
    assert "b (down) × town (across)" in [table.head[0] for table in panel.tables]
