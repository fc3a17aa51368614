"""The summary that `eout fit` prints."""

from collections.abc import Sequence

from eout.report.facts import (
    facts,
    measure,
    signal_sentence,
    standing_error,
    verdict_words,
)
from eout.report.findings import LOUD, folded, is_grave
from eout.report.measures import guarantee_headline
from eout.report.run import FitRun
from eout.report.terminal.lines import basis, block, line
from eout.results import Finding
from eout.text import figure, listed, lowered, wrapped

SCREEN_LINES = 30
MOST_FINDINGS = 8
MOST_STANDINGS = 6


def fit_summary(run: FitRun, last: tuple[str, str] | None = None, *, brief: bool = False) -> str:
    """`last` is one more line, such as where the files are.

    A `brief` summary fits one screen. It leaves the leaderboard, the digest and the lesser findings
    to the report, but never a finding that could make the result too good.
    """
    findings, certificate = folded(run.findings), run.certificate
    guarantee = None if run.assessment is None else run.assessment.guarantee
    grounds = _compared(run) if brief else []
    grounds += [] if certificate is None else basis(certificate, digest=not brief)
    above = [
        *(wrapped(f"WARNING: {one.message}") for one in findings if one.code in LOUD),
        "" if guarantee is None else wrapped(guarantee_headline(guarantee)),
        wrapped(headline(run)),
        "\n".join(line(name, text) for name, text in facts(run)),
        "" if brief else _leaderboard(run),
        "\n".join(grounds),
    ]
    others = [one for one in findings if one.code not in LOUD]

    def showing(count: int) -> str:
        shown = _findings(others, count, "the report" if brief else "result.json")
        return "\n\n".join(filter(None, [*above, shown, line(*last) if last else ""]))

    count, fewest = min(len(others), MOST_FINDINGS), max(sum(map(is_grave, others)), 1)
    while brief and count > fewest and showing(count).count("\n") >= SCREEN_LINES:
        count -= 1
    return showing(count)


def headline(run: FitRun) -> str:
    words = verdict_words(run)
    if run.certificate is None:
        # An estimate from the latest rows already opens with where it comes from.
        return (
            run.estimate.statement
            if run.assessment
            else f"{words}: {lowered(run.estimate.statement)}"
        )
    if run.verdict == "learned":
        return f"{words}: {lowered(run.certificate.statement)}"
    return " ".join(filter(None, [f"{words}.", signal_sentence(run), run.certificate.statement]))


def _compared(run: FitRun) -> list[str]:
    """The leaderboard in one line."""
    learners = dict.fromkeys(name for one in run.leaderboard for name in one.learner.split("+"))
    if len(learners) < 2:
        return []
    return [line("Compared", f"{listed(list(learners), most=6)}; the report ranks them")]


def _leaderboard(run: FitRun) -> str:
    board = run.leaderboard
    if len({standing.learner for standing in board}) < 2:
        return ""
    lines = [standing for i, standing in enumerate(board) if i < MOST_STANDINGS or standing.chosen]
    width = max(len(standing.learner) for standing in lines) + 2
    errors = [measure(run), *(standing_error(run, standing) for standing in lines)]
    scores = ["score", *(figure(standing.score) for standing in lines)]
    error_width, score_width = (max(8, *map(len, own)) + 2 for own in (errors, scores))
    figures = [f"{a:>{error_width}}{b:>{score_width}}" for a, b in zip(errors, scores, strict=True)]
    text = [f"  {'Compared':<11}{'':<{width}}columns{figures[0]}"]
    for standing, own in zip(lines, figures[1:], strict=True):
        early = "dropped early" if standing.folds < board[0].folds else ""
        row = f"{'':<13}{standing.learner:<{width}}{standing.features:>7,}{own}"
        text.append(f"{row}  {'chosen' if standing.chosen else early}".rstrip())
    return "\n".join(text)


def _findings(findings: Sequence[Finding], count: int, place: str) -> str:
    """The first `count` findings, and the `place` that has the others."""
    lines = [one.message for one in findings[:count]]
    if more := len(findings) - count:
        lines.append(f"{more:,} more {'is' if more == 1 else 'are'} in {place}.")
    return "\n".join(block("Findings", lines, "- "))
