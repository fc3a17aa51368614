"""`eout theory explore`: write the interactive page."""

from pathlib import Path

from eout.cli.output import say, say_json
from eout.cli.theory.options import Json
from eout.errors import InputError
from eout.files import replacing


def command(*, out: Path = Path("explore.html"), json: Json = False) -> int:
    """Write an interactive page for a class: one HTML file that works offline.

    Its four panels show PLA and pocket, dichotomies, the bounds, and bias and variance.

    Example: eout theory explore --out explore.html

    Parameters
    ----------
    out
        The file to write.
    """
    from eout.theory.explorer.page import explorer_page

    if out.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"--out {out} must name a file that ends in .html, such as explore.html.")
    if not out.parent.is_dir():
        raise InputError(f"cannot write {out}: there is no folder {out.parent}.")
    with replacing(out) as draft:
        draft.write_text(explorer_page(), "utf-8")
    if json:
        say_json({"out": str(out)})
    else:
        say(f"Wrote {out}. Open it in a browser; it needs no network.")
    return 0
