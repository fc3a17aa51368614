"""The `console` examples of the manual run, and print what they show. Python's are doctests."""

import doctest
import re
import shlex
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```(python|console)\n(.*?)^```", re.MULTILINE | re.DOTALL)
LOOSE = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE


@pytest.mark.parametrize(
    "page", [page for page in PAGES if "```console" in page.read_text()], ids=lambda page: page.name
)
def test_console_examples_print_what_they_show(page, cli):
    text, names, status = page.read_text(), {}, None
    for language, block in BLOCK.findall(
        text[: text.index("```\n", text.rindex("```console")) + 4]
    ):
        if language == "python":
            for example in doctest.DocTestParser().get_examples(block):
                exec(example.source, names)
            continue
        for step in re.split(r"^\$ ", block, flags=re.MULTILINE)[1:]:
            command, _, shown = step.replace("\\\n", "").partition("\n")
            if command == "echo $?":
                assert status == int(shown)
                continue
            run = cli(*shlex.split(command)[1:])
            status = run.status
            assert status in (0, 3), run.err
            assert doctest.OutputChecker().check_output(shown or "...", run.out, LOOSE), run.out


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\(([^)#:]*)(?:#([^)]*))?\)", page.read_text()):
        file = page.parent / target if target else page
        assert file.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", file.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]
