"""The summary that `eout fit` prints."""

from eout.report.facts import (
    facts,
    lowered,
    measure,
    signal_sentence,
    standing_error,
    verdict_words,
)
from eout.report.findings import loud_and_quiet
from eout.report.measures import guarantee_headline
from eout.report.run import FitRun
from eout.report.terminal.lines import basis, block, line
from eout.text import figure, wrapped

MOST_FINDINGS = 8
MOST_STANDINGS = 6


def fit_summary(run: FitRun, last: tuple[str, str] | None = None) -> str:
    """`last` is one more line, such as where the files are."""
    loud, quiet = loud_and_quiet(run.findings)
    guarantee = None if run.assessment is None else run.assessment.guarantee
    blocks = [
        *(wrapped(f"WARNING: {message}") for message in loud),
        "" if guarantee is None else wrapped(guarantee_headline(guarantee)),
        wrapped(headline(run)),
        "\n".join(line(name, text) for name, text in facts(run)),
        _leaderboard(run),
        "" if run.certificate is None else "\n".join(basis(run.certificate)),
        _findings(quiet),
        line(*last) if last else "",
    ]
    return "\n\n".join(filter(None, blocks))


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


def _findings(findings: list[str]) -> str:
    lines = findings[:MOST_FINDINGS]
    if len(findings) > MOST_FINDINGS:
        lines.append(f"{len(findings) - MOST_FINDINGS:,} more are in result.json.")
    return "\n".join(block("Findings", lines, "- "))
