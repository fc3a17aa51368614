"""Everything here is tried on files, links and pipes in the test's own folder."""

import errno
import os
import stat
from pathlib import Path

import pytest

from eout import InputError
from eout.files import replacing, write_together

posix = pytest.mark.skipif(os.name != "posix", reason="needs links, pipes and permission bits")


def alone(name, content):
    with replacing(name) as draft:
        draft.write_bytes(content)


def together(name, content):
    write_together(".", {name: content, "other": b"x"})


def contents(folder="."):
    return {path.name: path.read_bytes() for path in Path(folder).iterdir()}


@posix
@pytest.mark.parametrize("write", [alone, together])
class TestWhatIsThere:
    @pytest.mark.parametrize("exists", [True, False])
    def test_a_link_is_written_through(self, write, exists):
        Path("far").mkdir()
        if exists:
            Path("far/real").write_bytes(b"old")
        Path("middle").symlink_to("far/real")
        Path("link").symlink_to("middle")
        write("link", b"new")
        assert Path("link").is_symlink() and Path("middle").is_symlink()
        assert contents("far") == {"real": b"new"}

    def test_a_loop_of_links_is_an_error(self, write):
        Path("a").symlink_to("b")
        Path("b").symlink_to("a")
        with pytest.raises(InputError, match="loop"):
            write("a", b"new")
        assert Path("a").is_symlink()

    @pytest.mark.parametrize("name", ["pipe", "link"])
    def test_a_pipe_is_written_into(self, write, name):
        os.mkfifo("pipe")
        Path("link").symlink_to("pipe")
        reader = os.open("pipe", os.O_RDONLY | os.O_NONBLOCK)
        write(name, b"new")
        assert Path("pipe").is_fifo() and os.read(reader, 9) == b"new"
        os.close(reader)

    @pytest.mark.parametrize("mode", [0o600, 0o664])
    def test_permissions_and_owner_stay(self, write, mode):
        Path("a").write_bytes(b"old")
        Path("a").chmod(mode)
        if os.getuid() == 0:
            os.chown("a", 1234, 1234)
        before = Path("a").stat()
        write("a", b"new")
        after = Path("a").stat()
        assert stat.S_IMODE(after.st_mode) == mode
        assert (after.st_uid, after.st_gid) == (before.st_uid, before.st_gid)

    def test_a_new_file_has_the_usual_permissions(self, write):
        Path("plain").write_bytes(b"")
        write("a", b"new")
        assert Path("a").stat().st_mode == Path("plain").stat().st_mode


@posix
def test_the_draft_of_a_private_file_is_private():
    Path("a").touch(0o600)
    with replacing("a") as draft:
        assert stat.S_IMODE(draft.stat().st_mode) == 0o600


def refuse_renames(monkeypatch, refuses):
    rename = Path.replace

    def replace(self, target):
        if refuses(self, Path(target)):
            raise PermissionError(errno.EACCES, "Access is denied")
        return rename(self, target)

    monkeypatch.setattr(Path, "replace", replace)


@pytest.mark.parametrize("held_open", ["a", "new", "c"])
def test_a_rename_that_fails_midway_leaves_the_earlier_files(monkeypatch, held_open):
    write_together("out", before := {"a": b"old a", "gone": b"old", "c": b"old c"})
    refuse_renames(monkeypatch, lambda _, target: target.name == held_open)
    with pytest.raises(InputError, match=rf"{held_open}: Access is denied.*Nothing was changed"):
        write_together("out", {"a": b"1", "gone": None, "new": b"2", "c": b"3"})
    assert contents("out") == before


def test_a_file_that_cannot_be_put_back_is_kept_and_named(monkeypatch):
    write_together("out", {"a": b"old a", "b": b"old b"})
    refuse_renames(monkeypatch, lambda old, new: new.name == "b" or old.suffix == ".earlier")
    with pytest.raises(InputError, match="already new: a") as raised:
        write_together("out", {"a": b"1", "b": b"2"})
    (copy,) = Path("out").glob(".*")
    assert copy.name in str(raised.value) and copy.read_bytes() == b"old a"
