"""What it takes to repeat the run."""

from eout.report.blocks import Panel, Section
from eout.report.run import FitRun


def provenance_section(run: FitRun) -> Section:
    source = run.provenance
    facts = [
        ("Seed", str(source.seed)),
        ("Data digest", source.data_digest),
        ("Model digest", run.model.digest or "none"),
        ("Versions", ", ".join(f"{name} {number}" for name, number in source.versions.items())),
    ]
    notes = []
    if " TABLE " in source.command:
        notes.append("The table came from Python; TABLE stands for it.")
    if run.certificate is not None:
        notes += ["holdout.csv lists every held-out row with its truth and prediction."]
    panel = Panel(code=source.command, facts=facts, note=" ".join(notes))
    return Section("To reproduce this run", [panel])
