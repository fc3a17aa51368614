"""The last steps of the query: from scores to probabilities, and from those to a prediction."""

from collections.abc import Sequence

import polars as pl

from eout.export.sql.dialects import Dialect
from eout.export.sql.layout import Subquery, case, indented, total
from eout.export.sql.rules import decision, first_greatest, further, times
from eout.model.links import LARGEST_LOG, LEAST_PROBABILITY
from eout.model.model import Model, Part, output_rule
from eout.model.rules import Rule
from eout.text import listed, quoted

# exp of this is near the largest float. Beyond it PostgreSQL raises an error, in either direction.
LARGEST_EXPONENT = 700.0
# Below exp of this a float is 0, however small the sharpness that follows.
VANISHING_EXPONENT = -745.0

Answer = tuple[list[Subquery], dict[str, str], list[str]]
"""Steps, and expressions of the last: the prediction with the rule's other answers, by name, and
each class's probability, if any."""


def constant_answer(model: Model, sql: Dialect) -> Answer:
    """For a model without features. Its classes may tie exactly, so eout itself decides."""
    predictions = model.apply(pl.DataFrame(height=1))
    value = predictions.values[0]
    shares = () if predictions.probabilities is None else predictions.probabilities[0]
    columns = {f"p_{k}": sql.double(share) for k, share in enumerate(shares)}
    prediction = _labels(model, sql)[value] if model.classes else sql.double(value)
    purpose = "The model uses no column, so every row gets the same answer."
    answers = {"prediction": prediction}
    answers |= {name: _literal(own.tolist()[0], sql) for name, own in predictions.columns.items()}
    step = Subquery(
        "everyone", purpose, {f"the_{name}": x for name, x in answers.items()} | columns
    )
    return [step], {name: f"the_{name}" for name in answers}, list(columns)


def _literal(value: str | bool | float, sql: Dialect) -> str:
    if isinstance(value, str):
        return sql.text(value)
    return str(value).upper() if isinstance(value, bool) else sql.double(value)


def answer(model: Model, scores: Sequence[Sequence[str]], sql: Dialect) -> Answer:
    """`scores` has the expressions of each part's outputs."""
    several = len(model.parts) > 1
    prefixes = [f"part{i + 1}_" if several else "" for i in range(len(model.parts))]
    names = [
        [f"{prefix}score" + (f"_{k}" if len(own) > 1 else "") for k in range(len(own))]
        for prefix, own in zip(prefixes, scores, strict=True)
    ]
    columns = {
        name: item
        for own_names, own in zip(names, scores, strict=True)
        for name, item in zip(own_names, own, strict=True)
    }
    meanings = [_meaning(model, *pair) for pair in zip(model.parts, prefixes, strict=True)]
    steps = [Subquery("scores", " ".join(meanings), columns)]
    rule, labels = output_rule(model), _labels(model, sql)
    if not model.classes:
        amounts = [_amount(part, own[0], sql) for part, own in zip(model.parts, names, strict=True)]
        return steps, _answers(rule, [_mean(model, amounts, sql)], labels, sql), []
    if not several and not model.has_probabilities:
        return (
            steps,
            {"prediction": first_greatest(_for_each_class(names[0], sql), labels, sql)},
            [],
        )
    steps += _probability_steps(model, prefixes, names, sql)
    shares = list(steps[-1].columns)
    return steps, _answers(rule, shares, labels, sql), shares if model.has_probabilities else []


def _answers(
    rule: Rule, outputs: Sequence[str], labels: Sequence[str], sql: Dialect
) -> dict[str, str]:
    return {"prediction": decision(rule, outputs, labels, sql)} | further(rule, outputs, sql)


def _meaning(model: Model, part: Part, prefix: str) -> str:
    lead, predictor = f"The {part.learner} model: {prefix}score", part.predictor
    if not model.classes:
        return f"{lead} is {'the logarithm of ' if predictor.link == 'log' else ''}its prediction."
    if len(getattr(predictor, "intercept", ())) == 1:
        second = quoted(model.classes[1])
        if predictor.link == "sign":
            return f"{lead} is above 0 for {second}."
        return f"{lead} is the log-odds of {second}."
    meaning = {
        "identity": "probability of class k, before it is kept above 0 and rescaled",
        "logit": "log-probability of class k, up to a constant",
        "sign": "vote for class k",
    }
    return f"{lead}_k is the {meaning[predictor.link]}."


def class_key(model: Model) -> str:
    """The sentence that says which class each number in a name stands for."""
    pairs = [f"{k} = {quoted(label)}" for k, label in enumerate(model.classes)]
    return f"Classes: {listed(pairs, most=len(pairs))}."


def _probability_steps(
    model: Model, prefixes: Sequence[str], names: Sequence[Sequence[str]], sql: Dialect
) -> list[Subquery]:
    tops: dict[str, str] = {}
    weights: dict[str, str] = {}
    sums: dict[str, str] = {}
    shares = []
    for part, prefix, own in zip(model.parts, prefixes, names, strict=True):
        if _is_logistic(part, own):
            score = times(part.sharpness, own[0], sql)
            held = sql.clipped(score, -LARGEST_EXPONENT, LARGEST_EXPONENT)
            weights[f"{prefix}odds"] = f"exp({held})"
            shares.append([f"{top} / (1 + {prefix}odds)" for top in ("1", f"{prefix}odds")])
            continue
        top, items = _weights(part, _for_each_class(own, sql), f"{prefix}top", sql)
        tops |= {f"{prefix}top": top} if top else {}
        own_weights = {f"{prefix}weight_{k}": item for k, item in enumerate(items)}
        weights |= own_weights
        sums[f"{prefix}total"] = total(list(own_weights))
        shares.append([f"{weight} / {prefix}total" for weight in own_weights])
    scores = {name: name for own in names for name in own}
    means = {f"p_{k}": _mean(model, own, sql) for k, own in enumerate(zip(*shares, strict=True))}
    steps = [Subquery("tops", "The highest score.", scores | tops)] if tops else []
    steps.append(Subquery("weights", "Numbers in proportion to the probabilities.", weights))
    if sums:
        steps.append(Subquery("totals", "Their sum.", {name: name for name in weights} | sums))
    purpose = "Each class's probability" + (
        ", as the weighted mean of the parts." if prefixes[0] else "."
    )
    return [*steps, Subquery("probabilities", purpose, means)]


def _is_logistic(part: Part, scores: Sequence[str]) -> bool:
    """Whether the plain formula for two classes gives eout's answer to the last digits."""
    return len(scores) == 1 and part.predictor.link == "logit" and part.sharpness >= 0.05


def _weights(part: Part, scores: Sequence[str], top: str, sql: Dialect) -> tuple[str, list[str]]:
    """The expression that `top` must name, if one is needed, and each class's weight."""
    power = part.sharpness
    if part.predictor.link == "identity":
        floored = [sql.greatest([score, sql.number(LEAST_PROBABILITY)]) for score in scores]
        return "", [x if power == 1 else f"power({x}, {sql.number(power)})" for x in floored]
    if part.predictor.link == "sign":
        places = [str(k) for k in range(len(scores))]
        votes = [case([(k, sql.number(1))], sql.double(0), top) for k in places]
        return first_greatest(scores, places, sql), votes
    least = sql.number(max(VANISHING_EXPONENT, -LARGEST_EXPONENT / power))
    gaps = [f"({score} - {top})" for score in scores]
    branches = [(f"{gap} > {least}", f"exp({times(power, gap, sql)})") for gap in gaps]
    return sql.greatest(scores), [case([branch], sql.double(0)) for branch in branches]


def _for_each_class(scores: Sequence[str], sql: Dialect) -> Sequence[str]:
    return [sql.double(0), *scores] if len(scores) == 1 else scores


def _amount(part: Part, score: str, sql: Dialect) -> str:
    if part.predictor.link != "log":
        return score
    return f"exp({sql.clipped(score, -LARGEST_LOG, LARGEST_LOG)})"


def _mean(model: Model, items: Sequence[str], sql: Dialect) -> str:
    """The weighted mean of an expression for each part."""
    if len(items) == 1:
        return items[0]
    weights = [part.weight for part in model.parts]
    added = total([times(*pair, sql) for pair in zip(weights, items, strict=True)])
    added = f"\n{indented(added)}\n" if "\n" in added else added
    return f"({added}) / {sql.number(sum(weights))}"


def _labels(model: Model, sql: Dialect) -> list[str]:
    labels = model.labels.tolist()
    if model.label_type == "text":
        return [sql.text(label) for label in labels]
    if model.label_type == "number":
        return [sql.double(label) for label in labels]
    return [str(label).upper() for label in labels]
