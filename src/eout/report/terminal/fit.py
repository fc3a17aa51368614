"""The summary that `eout fit` prints."""

from eout.report.facts import LOUD, facts, lowered, measure, standing_error
from eout.report.run import FitRun
from eout.report.terminal.lines import basis, block, line
from eout.results import Finding
from eout.text import figure, wrapped

MOST_FINDINGS = 8
MOST_STANDINGS = 6


def fit_summary(run: FitRun, last: tuple[str, str] | None = None) -> str:
    """`last` is one more line, such as where the files are."""
    loud = [finding for finding in run.findings if finding.code in LOUD]
    quiet = [finding for finding in run.findings if finding.code not in LOUD]
    blocks = [
        *(wrapped(f"WARNING: {finding.message}") for finding in loud),
        wrapped(headline(run)),
        "\n".join(line(name, text) for name, text in facts(run)),
        _leaderboard(run),
        "" if run.certificate is None else "\n".join(basis(run.certificate)),
        _findings(quiet),
        line(*last) if last else "",
    ]
    return "\n\n".join(filter(None, blocks))


def headline(run: FitRun) -> str:
    if run.certificate is None:
        return f"Untested: {lowered(run.estimate.statement)}"
    statement = run.certificate.statement
    if run.verdict == "learned":
        return f"Learned: {lowered(statement)}"
    return f"No evidence that anything was learned. {statement}"


def _leaderboard(run: FitRun) -> str:
    board = run.leaderboard
    if len({standing.learner for standing in board}) < 2:
        return ""
    lines = [standing for i, standing in enumerate(board) if i < MOST_STANDINGS or standing.chosen]
    width = max(len(standing.learner) for standing in lines) + 2
    text = [f"  {'Compared':<11}{'':<{width}}columns{measure(run):>9}{'score':>10}"]
    for standing in lines:
        note = (
            "chosen"
            if standing.chosen
            else "dropped early"
            if standing.folds < board[0].folds
            else ""
        )
        figures = (
            f"{standing.features:>7,}{standing_error(run, standing):>9}{figure(standing.score):>10}"
        )
        text.append(f"{'':<13}{standing.learner:<{width}}{figures}  {note}".rstrip())
    return "\n".join(text)


def _findings(findings: list[Finding]) -> str:
    lines = [finding.message for finding in findings[:MOST_FINDINGS]]
    if len(findings) > MOST_FINDINGS:
        lines.append(f"{len(findings) - MOST_FINDINGS:,} more are in result.json.")
    return "\n".join(block("Findings", lines, "- "))
