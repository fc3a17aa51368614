"""The lines that the summaries of `fit` and `certify` share."""

from collections.abc import Iterator, Sequence

from eout.holdout.wording import draws_counted, method_name
from eout.results import Certificate
from eout.text import wrapped


def line(name: str, text: str, bullet: str = "") -> str:
    """Text beside its name. A line without a name continues the one above."""
    return wrapped(text, f"  {name:<11}{bullet}")


def block(name: str, texts: Sequence[str], bullet: str = "") -> Iterator[str]:
    for position, text in enumerate(texts):
        yield line("" if position else name, text, bullet)


def basis(certificate: Certificate, *, digest: bool = True) -> Iterator[str]:
    """What a certificate rests on."""
    draws = draws_counted(certificate.n, certificate.unit)
    yield line("Method", f"{method_name(certificate.method)} on {draws}")
    yield from block("Assumes", certificate.assumptions)
    if digest and certificate.model_digest:
        yield line("Digest", certificate.model_digest)
