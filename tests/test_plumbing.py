import pytest

from relift.errors import ReliftError, users_faults
from relift.experiments.catalog import SECTIONS
from relift.files import read_text, refuse_to_overwrite, write_atomically
from relift.knowledge.catalog import parse_knowledge
from relift.tasks.catalog import load_task


def test_text_reads_the_same_however_it_was_saved(tmp_path):
    (tmp_path / "windows").write_bytes(b"\xef\xbb\xbfa.\r\nb.\rc.\n")
    assert read_text(tmp_path / "windows") == "a.\nb.\nc.\n"


@pytest.mark.parametrize(
    ("data", "line"), [("a.\ncafé.\n".encode("latin-1"), 2), ("a.\n".encode("utf-16-le"), 1)]
)
def test_another_encoding_is_refused_with_its_line(data, line, tmp_path):
    (tmp_path / "old").write_bytes(data)
    with pytest.raises(ReliftError, match=f"old:{line}: this is not UTF-8"):
        read_text(tmp_path / "old")


def test_a_failed_write_leaves_nothing_behind(tmp_path):
    (tmp_path / "folder").mkdir()
    with pytest.raises(ReliftError, match="cannot write"):
        write_atomically(tmp_path / "folder", "text")
    assert [path.name for path in tmp_path.iterdir()] == ["folder"]


def test_a_result_that_has_no_place_is_refused_before_the_work(tmp_path):
    (tmp_path / "notes").write_text("")
    with pytest.raises(ReliftError, match="notes is a file"):
        refuse_to_overwrite(tmp_path / "notes" / "new" / "k.pl", overwrite=True)


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("unclosed:task", "\ndef task(:", "^unclosed.py:2: SyntaxError: "),
        ("raising:task", "def task():\n    return int('x')", "^raising.py:2: ValueError: invalid"),
        ("twice:task:n=1,n=2", "def task(n): ...", "gives an argument twice"),
        ("bare", "", "and your own module:function"),
    ],
)
def test_a_fault_in_a_users_module_is_named(name, text, message, tmp_path, monkeypatch):
    (tmp_path / f"{name.partition(':')[0]}.py").write_text(text)
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    with pytest.raises(ReliftError, match=message), users_faults():
        load_task(name)


def test_a_fault_outside_the_current_folder_keeps_its_traceback(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(AttributeError), users_faults():
        load_task(None)


@pytest.mark.parametrize("values", [{"epsilon": 1e300}, {"penalty": 1e-300}])
def test_a_setting_that_would_overflow_is_refused(values):
    with pytest.raises(ValueError, match="should be"):
        SECTIONS["sarsa"](**values)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "k.pl:1: a knowledge file starts with"),
        ("% mine\nfoo.", "k.pl:2: a knowledge file starts with"),
        ("relift(format(99), kind(mln_q)).", "k.pl:1: this file has format 99"),
        ("relift(format(1), kind(mln_r)).", "did you mean mln_q"),
    ],
)
def test_a_bad_first_line_is_named(text, message):
    with pytest.raises(ReliftError, match=message):
        parse_knowledge(text, "k.pl")
