"""What eout says about a table or a model, as plain frozen records."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Finding:
    """Something about the data that its owner should know: what, what eout did, how to overrule."""

    code: str
    column: str | None
    message: str
