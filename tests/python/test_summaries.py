"""Which globals a module's code puts in doubt. One too few is a wrong proof, one too many a lost one."""

import ast
from pathlib import Path

import pytest

from kern.python.errors import Unsupported
from kern.python.files import Sealed
from kern.python.modules import Module
from kern.python.summaries import summarize

PLUGS = ("plug", "app/plug", "pkg/plug", "pkg/sub/plug", "extra/hidden")
FILES = {
    "config": "K = 1\nT = [1]\ndef g(): pass\nclass P:\n    x = 1",
    "app/__init__": "",
    **dict.fromkeys(PLUGS, "import config\nconfig.K = 2"),
}
CONFIG, ALL = "K g P T", "K g P T abs"


def resolved(module, text):
    try:
        return module.resolve(ast.parse(text, mode="eval").body)
    except Unsupported:
        return None


def project(code):
    """`code` is that of a module which is only imported."""
    files = {Path(f"/p/{name}.py"): text.encode() for name, text in (FILES | {"app/tuning": code}).items()}
    return Module(b"import config, app.tuning", Path("/p/main.py"), Sealed(files))


def in_doubt(code):
    """`T` is, if its list may be changed."""
    main = project(code)
    config = resolved(main, "config")
    is_sure = {name: resolved(main, f"config.{name}") for name in "KgP"}
    is_sure |= {"T": config and config.only_reads("T"), "abs": resolved(main, "abs")}
    return " ".join(name for name, each in is_sure.items() if not each)


IMPORTS = {
    "if x: import plug": "K",
    "from typing import TYPE_CHECKING\nif TYPE_CHECKING: import plug": "",
    "import pkg.plug": "K",
    "from pkg.sub import plug": "K",
    "__all__ = ['plug']": "K",
    "NAMES = ['plug']": "",
    "print('plug')": "",
    "__import__('pkg.plug')": "K T",
    "import_module('.plug', 'pkg')": "K T",
    "import_module('..plug', 'pkg.other')": "K T",
    "exec('import plug')": "K",
    "eval('__import__(\"plug\")')": "K T",
    "import sys\nsys.path.append('extra')\nimport hidden": "K",
    "import sys\nsys.path.append('x')\nsys.path.extend(more)": "",
    "import sys\nsys.path.insert(0, 'x')": CONFIG,
    "__path__ = []": CONFIG,
    "import pkgutil\npkgutil.iter_modules(__path__)": "",
    "import sys\nsys.modules['config'] = 0": CONFIG,
    "from sys import modules as m\nm['config'] = 0": CONFIG,
    "import sys\nsys.modules[name].K = 2": "K",
    "import config\nNAME = 'config', config.K": "",
}
HOLDS = {
    "from config import T": "T",
    "import config\nconfig.T": "T",
    "from config import *\nT[0] = 2": "T",
    "from config import *\nP.x = 2": "P",
    "from config import P\ndef t(o):\n try: pass\n except P: o.x = 2": "",
    "from config import P\ndef t(o): o.x = o is P": "",
    "import config\n'K' in vars(config)": "T",
    "import config\nvars(config)['g'].K = 2": "T",
    "import config\nvars(config).get('K')": "T",
    "import config\ngetattr(config, 'K')": "",
    "import config\ngetattr(config, name).K = 2": "T",
    "from config import g\ng.__globals__['K']": "",
    "from config import g\nt(g.__globals__)": "K g P",
}
WRITES = {
    "import config\nm = config\nclass C:\n def t(self, k): self.K = 2": "T",
    "import config\ndef t(self): self.K = 2\nt(config)": "K T",
    "import config\nfor self in [config]: self.K = 2": "K T",
    "import config, os\ndef t(os): os.K = 2\nt(config)": "K T",
    "import config, os\nos = config\nos.K = 2": "K T",
    "m: object = import_module(name)\nm.K = 2": "K",
    "def t(frame): frame.f_globals['K'] = 2": "K",
    "def t(frame): frame.f_globals.update(K=2)": ALL,
    "__builtins__['abs'] = id": "abs",
    "import config\npartial(setattr, config)('K', 2)": CONFIG,
    "setattr(*given)": "",
    "def t(monkeypatch, o): monkeypatch.setattr(o, 'x', 2)": "",
    "import config\nconfig.__setattr__('J', 2)": "",
    "import config\nconfig.__setattr__(name, 2)": "K g P",
    "from config import P\nclass Q(P):\n def __init__(self): P.__init__(self)": "",
    "from config import P\nP.__init__(o, self)": "P",
    "import config\nparser.parse_args(given, config)": CONFIG,
    "import config\nparser.parse_known_args(namespace=config)": CONFIG,
    "import config\npatch.object(config, 'K', 2)": "K T",
    "import config\nmock.patch.object(config, 'K', 2)": "K T",
    "import config\nfrom unittest import mock\nmock.patch.multiple(config, K=2)": "K T",
    "from unittest import mock\nmock.patch.multiple('config', K=2)": ALL,
    "from unittest.mock import patch as p\np(target)": ALL,
    "def t(mocker): mocker.patch(target)": ALL,
    "def t(case): case.mocker.patch(target)": ALL,
}


@pytest.mark.parametrize(("code", "names"), (IMPORTS | HOLDS | WRITES).items())
def test_code_puts_just_these_names_in_doubt(code, names):
    assert in_doubt(code) == names


def test_a_submodule_is_there_only_if_a_plain_statement_imports_it():
    main = project("__all__ = ['plug']\nif x: import app.plug")
    assert [bool(resolved(main, each)) for each in ("app.tuning", "app.plug")] == [True, False]


def test_a_class_on_one_line_may_force_its_own_fields():
    assert not resolved(Module(b"class Q: put = lambda self: object.__setattr__(self, 'x', 2)", None), "Q")


def test_a_file_that_stops_short_is_said_to():
    assert "EOF" in summarize(b"x = (")
