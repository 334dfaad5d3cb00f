import ast
from pathlib import Path

import pytest

from kern.python import files
from kern.python.changes import Changes
from kern.python.contracted import contracted
from kern.python.errors import SourceError, Unsupported
from kern.python.files import LINK, ROOT, Disk, Sealed
from kern.python.functions import Translation
from kern.python.lower.context import Function
from kern.python.modules import Module
from kern.python.replay import Replay
from tests.support.projects import write

FILES = {"shop/__init__.py": "", "shop/tax/__init__.py": "", "shop/tax/rates.py": "RATE = 7", "alone.py": ""}


def read(path):
    return Module(path.read_bytes(), path)


def test_a_module_is_named_as_import_would_name_it(tmp_path):
    write(tmp_path, FILES)
    names = [read(tmp_path / file).dotted_name for file in FILES]
    assert names == ["shop", "shop.tax", "shop.tax.rates", "alone"]
    assert Module(b"", None).dotted_name == "__main__"


def test_packages_that_go_up_to_the_root_are_named_from_there():
    sealed = Sealed({Path(each, "__init__.py"): b"" for each in ("/", "/a", "/a/b")})
    assert Module(b"", Path("/a/b/c.py"), sealed).dotted_name == "a.b.c"


def test_a_module_defines_only_what_it_binds_at_its_top():
    module = Module(b"import os.path\ndef f(n): m = n\n", None)
    assert [name for name in ("os", "path", "f", "n", "m", "abs") if module.defines(name)] == ["os", "f"]


def test_a_name_that_is_bound_twice_is_defined_by_its_last_statement():
    module = Module(b"a = b = 1\nc = a + b\na = 2", None)
    assert [each for each in "ab" if module.defines_after(each, module.tree.body[1].value)] == ["a"]


@pytest.mark.parametrize(
    ("imports", "name"),
    [
        ("from shop.tax.rates import RATE", "RATE"),
        ("from .tax import rates", "rates.RATE"),
        ("import shop.tax.rates as r", "r.RATE"),
    ],
)
def test_the_translator_and_the_replay_find_the_same_imported_name(tmp_path, imports, name):
    source = f"{imports}\n# @kern:ensures result != {name}\ndef f(): return {name}\n"
    module = read(write(tmp_path, FILES | {"shop/main.py": source}) / "shop/main.py")
    function = module.tree.body[-1]
    assert Translation(module, function).claim.result.term.params == (7,)
    assert Replay().failure(Function(module, function), {}, 9).returned == ("7",)


def test_a_replay_takes_an_inherited_default_from_the_module_of_the_base(tmp_path):
    heading = "from dataclasses import dataclass\nN = {}\n@dataclass\n"
    main = (
        f"import base\n{heading.format(2)}class C(base.B): pass\n# @kern:ensures False\ndef f(): return C().n"
    )
    module = read(
        write(tmp_path, {"base.py": f"{heading.format(1)}class B: n: int = N", "main.py": main}) / "main.py"
    )
    assert Replay().failure(Function(module, module.tree.body[-1]), {}, 9).returned == ("1",)


def test_a_name_outside_the_project_is_its_full_name(tmp_path):
    module = read(write(tmp_path, {"main.py": "import typing as t"}) / "main.py")
    assert module.resolve(ast.parse("t.List", mode="eval").body) == "typing.List"


def test_a_patch_to_a_submodule_of_a_library_is_seen():
    module = Module(b"from xml.dom import minidom\nminidom.parse = None", None)
    with pytest.raises(Unsupported, match="rebound"):
        module.resolve(ast.parse("minidom.parse", mode="eval").body)


def test_a_file_past_the_limit_is_not_imported(tmp_path, monkeypatch):
    monkeypatch.setattr(files, "MAX_FILE_BYTES", 5)
    module = read(write(tmp_path, FILES | {"main.py": "from shop.tax.rates import RATE"}) / "main.py")
    with pytest.raises(Unsupported, match="cannot be read: it is too large"):
        module.look_up("RATE", module.tree)


def test_the_files_that_were_read_stand_in_for_a_disk_that_has_changed(tmp_path):
    source, path, disk = (
        b"from .tax.rates import RATE",
        write(tmp_path.resolve(), FILES) / "shop/main.py",
        Disk(),
    )

    def rate(disk):
        module = Module(source, path, disk=disk)
        return module.dotted_name, module.look_up("RATE", module.tree).node.value

    assert rate(disk) == ("shop.main", 7)
    write(tmp_path, {"shop/tax/rates.py": "RATE = 8", "shop/__init__.py": None})
    assert (rate(Sealed(disk.found)), rate(Disk())) == (("shop.main", 7), ("main", 8))


def test_a_folder_in_a_home_or_a_shared_folder_is_the_top_of_its_project(tmp_path, monkeypatch):
    write(tmp_path, {f"{each}/shop/a.py": "" for each in ("home", "shared", "other")})
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    (tmp_path / "shared").chmod(0o1777)
    assert [Disk().is_top(tmp_path / each / "shop") for each in ("home", "shared", "other")] == [
        True,
        True,
        False,
    ]


@pytest.mark.parametrize(("imports", "root"), [("import shop.tax", "."), ("from .tax import rates", "shop")])
def test_the_folder_that_an_import_starts_from_is_noted(tmp_path, imports, root):
    path, disk = write(tmp_path.resolve(), FILES) / "shop/main.py", Disk()
    Module(imports.encode(), path, disk=disk).look_up("abs", ast.Pass())
    assert [each for each in disk.found if each.name == ROOT] == [tmp_path.resolve() / root / ROOT]


def test_a_sealed_link_leads_to_its_file():
    sealed = Sealed(
        {Path(f"/a.py{LINK}"): b"lib/b.py", Path("/lib/b.py"): b"K = 1", Path(f"/c.py{LINK}"): b"\xff"}
    )
    assert (sealed.read(Path("/a.py")), sealed.has(Path("/c.py"))) == (b"K = 1", False)


def test_a_survey_is_of_each_function_and_method_that_does_something():
    source = b"import os\ndef f(): return 1\ndef stub(): 'Later.'\n"
    source += b"class C:\n  def m(self): g()\n  def n(self): pass"
    assert [each.name for each in contracted(Module(source, None, survey=True))] == ["f", "C.m"]


def test_only_a_module_has_names_to_resolve():
    module = Module(b"class C: pass", None)
    with pytest.raises(Unsupported, match=r"C\.x"):
        module.resolve(ast.parse("C.x", mode="eval").body)


@pytest.mark.parametrize(
    ("source", "place"),
    [(b"a = 1\nb = (2 3)\n", (2, 6)), (b"if a:\n", (1, 6)), (b"a\0", (1, 1)), (b"# coding: no", (1, 1))],
)
def test_a_syntax_error_has_its_place(source, place):
    with pytest.raises(SourceError) as caught:
        Module(source, None)
    assert (caught.value.line, caught.value.column) == place


def test_a_survey_allows_every_call_of_a_documented_function():
    module = Module(b"def f():\n 'Gives one.'\n return 1", None, survey=True)
    assert [each.text for each in module.markers_of(module.tree.body[0], "requires")] == ["True"]


def test_only_a_name_can_be_resolved():
    with pytest.raises(Unsupported):
        Module(b"", None).resolve(ast.Constant(1, lineno=1, col_offset=0))


@pytest.mark.parametrize(("use", "only_reads"), [("T[0]", True), ("T.clear()", False), ("len(T)", False)])
def test_after_a_star_import_no_built_in_is_taken_to_only_read(use, only_reads):
    assert Changes(ast.parse(f"from lib import *\nT = [1]\n{use}")).only_reads("T") == only_reads
