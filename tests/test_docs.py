"""The manual's examples run and print what they show, and its links lead somewhere.

A page's `python` and `console` blocks run in order in one folder, as a reader would follow them.
"""

import doctest
import re
import shlex
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = {
    page.name: (page, page.read_text(encoding="utf-8"))
    for page in [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
}
EXAMPLE = re.compile(r"^```(python(?=\n>>> )|console)\n(.*?)^```", re.MULTILINE | re.DOTALL)
LOOSE = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE


def run_python(block, names, page):
    test = doctest.DocTestParser().get_doctest(block, names, page, page, 0)
    complaints = []
    runner = doctest.DocTestRunner(optionflags=LOOSE, verbose=False)
    assert not runner.run(test, out=complaints.append, clear_globs=False).failed, complaints[0]
    names.update(test.globs)


def run_console(block, cli):
    """Run each command. It must exit with 0, unless `echo $?` follows and shows otherwise."""
    steps = re.split(r"^\$ (?!echo)", block.replace("\\\n", ""), flags=re.MULTILINE)[1:]
    for step in steps:
        command, _, shown = step.partition("\n")
        shown, _, status = shown.partition("$ echo $?\n")
        run = cli(*shlex.split(command)[1:])
        seen = f"$ {command}\n{run.out}{run.err}"
        assert run.status == int(status or 0), seen
        assert doctest.OutputChecker().check_output(shown or "...", run.out, LOOSE), seen


@pytest.mark.parametrize("page", [name for name in PAGES if EXAMPLE.search(PAGES[name][1])])
def test_examples_print_what_they_show(page, cli):
    names = {"__name__": "__main__"}
    for language, block in EXAMPLE.findall(PAGES[page][1]):
        if language == "python":
            run_python(block, names, page)
        else:
            run_console(block, cli)


@pytest.mark.parametrize("page", PAGES)
def test_links_lead_somewhere(page):
    path, text = PAGES[page]
    for target, anchor in re.findall(r"\]\(([^)#:]*)(?:#([^)]*))?\)", text):
        file = path.parent / target if target else path
        assert file.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", file.read_text(encoding="utf-8"), re.MULTILINE)
            anchors = [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]
            assert anchor in anchors, target


def test_the_readme_lists_every_page():
    listed = set(re.findall(r"\(docs/([\w-]+\.md)", PAGES["README.md"][1]))
    assert listed == set(PAGES) - {"README.md"}
