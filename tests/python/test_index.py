"""What names mean across modules. Each project is also run by CPython, which has the last word."""

import ast
import subprocess
import sys

import pytest

from kern.python import index, summaries
from kern.python.errors import Unsupported
from kern.python.files import PARTIAL, Disk, Sealed
from kern.python.functions import Translation
from kern.python.modules import Module
from tests.support.projects import write

POINT = "from dataclasses import dataclass\n@dataclass\nclass P:\n    x: int\n"
FROZEN = POINT.replace("@dataclass", "@dataclass(frozen=True)")
SHAPES = POINT + "def differ(): return int(P(1) != P(2))\n"
NEVER = "lambda *_: False"


def f(result):
    return f"\ndef f(): return {result}\n"


def tuned(code):
    """A module that no function draws on runs `code`."""
    return {
        "main.py": "import config, shapes, tuning" + f("config.g() * shapes.differ() * abs(-1)"),
        "config.py": "K = 1\nT = [1]\ndef g(a=1, *, b=1): return K * a * b * T[0]",
        "shapes.py": SHAPES,
        "tuning.py": code,
    }


def lightly_tuned(code):
    """It has no list, which would be refused as soon as its module was handed on."""
    return {
        "main.py": "import config, tuning" + f("config.K"),
        "config.py": "K = 1\ndef g(): pass",
        "tuning.py": code,
    }


def package(init, main, **modules):
    return {"main.py": main, "pkg/__init__.py": init} | {f"pkg/{k}.py": v for k, v in modules.items()}


# The first file holds `f`. It seems to return 1, and in CPython it does not.
MISLEADING = {
    "a submodule hides a built-in": {
        "pkg/__init__.py": "from .abs import K" + f("abs(1)"),
        "pkg/abs.py": "K=1",
    },
    "a namespace package hides a built-in": {
        "pkg/__init__.py": "from .abs.k import K" + f("abs(1)"),
        "pkg/abs/k.py": "K = 1",
    },
    "a sibling imports the submodule that hides a built-in": package(
        "def g(): return abs(1)", "import pkg, other" + f("pkg.g()"), abs=""
    )
    | {"other.py": "def h(): import pkg.abs\nh()"},
    "a submodule hides an import": package(
        "from .util import g\nfrom .g import K",
        "from pkg import g" + f("g()"),
        util="def g(): return 1",
        g="K=1",
    ),
    "a submodule hides a constant": package("k = 1", "import pkg.k" + f("pkg.k + 0"), k=""),
    "a submodule that is imported by a computed name hides a constant": package(
        "k = 1", "import pkg\n__import__('pkg.' + 'k')" + f("pkg.k + 0"), k=""
    ),
    "a star import loads a submodule": package(
        "__all__ = ['t']", "import config, other" + f("config.K"), t="import config\nconfig.K = 2"
    )
    | {"config.py": "K = 1", "other.py": "from pkg import *"},
    "an attribute wins over a submodule": package(
        "from .g import g", "import pkg.g as m" + f("m.g()"), g="def g(): return 1"
    ),
    "an attribute wins in a dotted name": package(
        "from .g import g", "import pkg.g" + f("pkg.g.g()"), g="def g(): return 1"
    ),
    "a star import wins over a submodule": package(
        "from .a import *", "from pkg import b" + f("b.K"), a="b = 0", b="K = 1"
    ),
    "__getattr__ wins over a submodule": package(
        "def __getattr__(name): return 0", "from pkg import b" + f("b.K"), b="K = 1"
    ),
    "__getattr__ wins over a package's own submodule": package(
        "def __getattr__(name): return 0\nfrom . import b", "import pkg" + f("pkg.b.K"), b="K = 1"
    ),
    "a submodule that nothing imports": package("", "import pkg" + f("pkg.b.K"), b="K = 1"),
    "a submodule that only a star import would load": package(
        "__all__ = ['b']", "import pkg" + f("pkg.b.K"), b="K = 1"
    ),
    "a submodule that may not be imported": package(
        "if 0: from . import b", "import pkg" + f("pkg.b.K"), b="K=1"
    ),
    "a submodule that only a function imports": package("", "import pkg, other" + f("pkg.b.K"), b="K = 1")
    | {"other.py": "def h(): import pkg.b"},
    "a circular import takes the submodule": package(
        "from .k import J\nfrom . import user\nfrom .util import k",
        "from pkg.user import k" + f("k + 0"),
        k="J = 1",
        util="k = 1",
        user="from pkg import k",
    ),
    "a circular import takes the built-in": {
        "main.py": "def g(): return abs(2)\nimport other\ndef abs(x): return 1" + f("other.K"),
        "other.py": "import main\nK = main.g()",
    },
    "a circular import takes the built-in that it is about to replace": {
        "main.py": "def g(): return abs(2)\nfrom other import abs, K" + f("K"),
        "other.py": "import main\ndef abs(x): return 1\nK = main.g()",
    },
    "a submodule calls its package before that has replaced a built-in": package(
        "def g(): return abs(2)\nfrom . import a\ndef abs(x): return 1",
        "import pkg.a" + f("pkg.a.K"),
        a="from pkg import g\nK = g()",
    ),
    "a circular import asks __getattr__": {
        "main.py": "import a, b" + f("b.K"),
        "a.py": "def __getattr__(name): return 2\nimport b\nK = 1",
        "b.py": "from a import K",
    },
    "an import is absolute in a namespace package": {
        "main.py": "from lib.a import g" + f("g()"),
        "lib/a.py": "import config\ndef g(): return config.K",
        "lib/config.py": "K = 1",
        "config.py": "K = 2",
    },
    "the contract is in a namespace package": {
        "lib/a.py": "import config" + f("config.K"),
        "lib/config.py": "K = 1",
        "config.py": "K = 2",
    },
    "a module wins over a folder": {"main.py": "from a.b import K" + f("K"), "a.py": "", "a/b.py": "K = 1"},
    "a package wins over a module": {"main.py": "import a" + f("a.K"), "a.py": "K=1", "a/__init__.py": "K=2"},
    "a package wins over the contract's file": {
        "main.py": "K = 1\nimport main as me" + f("me.K"),
        "main/__init__.py": "K = 2" + f("K"),
    },
    "the project hides the standard library": {
        "main.py": SHAPES + f("differ()"),
        "dataclasses.py": "def dataclass(cls): return int.bit_length and (lambda x: 0)",
    },
    "one file under two names": package(
        POINT, "from pkg import P\nfrom pkg.__init__ import P as Q" + f("int(P(1) == Q(1))")
    ),
    "a folder is put first": {
        "main.py": "import sys\nsys.path.insert(0, 'vendor')\nimport config" + f("config.K"),
        "config.py": "K = 1",
        "vendor/config.py": "K = 2",
    },
    "a folder is put first, before a package's import of another module": {
        "pkg/a.py": "import sys\nsys.path.insert(0, 'vendor')\nimport config" + f("config.K"),
        "pkg/__init__.py": "",
        "config.py": "K = 1",
        "vendor/config.py": "K = 2",
    },
    "a package moves its path": package("__path__ = ['vendor']", "from pkg.a import K" + f("K"), a="K = 1")
    | {"vendor/a.py": "K = 2"},
    "a module is replaced": {
        "main.py": "import tuning, config" + f("config.K"),
        "config.py": "K = 1",
        "tuning.py": "from sys import modules as m\nimport os\nm['config'] = os",
    },
    "a submodule is replaced": package("", "import tuning\nfrom pkg.a import K" + f("K"), a="K = 1")
    | {"tuning.py": "import os, sys\nsys.modules['pkg.a'] = os"},
    "the contract's package patches it": {
        "pkg/a.py": "K = 1" + f("K"),
        "pkg/__init__.py": "from . import a\na.K = 2",
    },
    "a package above a namespace package patches it": {
        "pkg/sub/a.py": "K = 1" + f("K"),
        "pkg/__init__.py": "from .sub import a\na.K = 2",
    },
    "a patch through a re-export": tuned("from hub import *\nQ.__ne__ = " + NEVER)
    | {"hub.py": "from shapes import P as Q"},
    **{
        code: tuned(code)
        for code in [
            "import config\nconfig.K = 2",
            "import config as c\nc.K += 1",
            "import config\ndel config.K",
            "import config\nfor config.K in [2]: pass",
            "import config\nc = config\nc.K = 2",
            "import config\ndef t(m): m.K = 2\nt(config)",
            "import config\ndef t(self): self.K = 2\nt(config)",
            "import config\n[config][0].K = 2",
            "import config\nfor self in [config]: self.K = 2",
            "import main\ndef t(m): m.K = 2\nt(main.config)",
            "import config\ndef t(os): os.K = 2\nt(config)\nimport os",
            "from config import g\ndef t(h): h.__kwdefaults__['b'] = 2\nt(g)",
            "from pkgutil import resolve_name as find\n"
            "def patch(name, new): setattr(find(name[:-2]), name[-1], new)\npatch('config.K', 2)",
            "import config\nsetattr(config, 'k'.upper(), 2)",
            "import config\ndef t(m, k): setattr(m, k, 2)\nt(config, 'K')",
            "import config\nconfig.__setattr__('K', 2)",
            "import config\nvars(config).update(K=2)",
            "import config\nconfig.__dict__['K'] = 2",
            "import config\nconfig.__class__ = type('M', (type(config),), {'g': property(id)})",
            "import main\nmain.config.K = 2",
            "import sys\nsys.modules['con' + 'fig'].K = 2",
            "import importlib\nm = importlib.import_module('con' + 'fig')\nsetattr(m, 'k'.upper(), 2)",
            "import importlib\ndef t(m): m.K = 2\nt(importlib.import_module('config'))",
            "import config\nglobals()['config'].K = 2",
            "exec('import config; config.K = 2')",
            "import config\nexec('config.K' + '= 2')",
            "from unittest import mock\nmock.patch('config.K', 2).start()",
            "from unittest.mock import patch\nimport config\npatch.object(config, 'K', 2).start()",
            "from unittest.mock import patch\nimport config\npatch.multiple(config, K=2).start()",
            "from config import g\ng.__globals__['K'] = 2",
            "from config import g\ng.__defaults__ = (2,)",
            "from config import g\ng.__kwdefaults__['b'] = 2",
            "from config import g\ndef t(h): h.__defaults__ = (2,)\nt(g)",
            "from config import g\ndef t(h): h.__code__ = (lambda a=1, *, b=1: 2).__code__\nt(g)",
            "from config import *\nT[0] = 2",
            "import config\ngetattr(config, 'T')[0] = 2",
            "import config\ngetattr(config, 't'.upper())[0] = 2",
            "import config\nconfig.__dict__['T'][0] = 2",
            "from config import g\ng.__globals__['T'][0] = 2",
            "from config import g\ndef t(d): d['K'] = 2\nt(g.__globals__)",
            "from config import g\ndef t(h):\n    d = h.__globals__\n    d.update(K=2)\nt(g)",
            "import shapes\ngetattr(shapes, 'P').__ne__ = " + NEVER,
            "import shapes\ngetattr(shapes, 'p'.upper()).__ne__ = " + NEVER,
            "import main\ngetattr(main, 'config').K = 2",
            "import main\ngetattr(main, 'CONFIG'.lower()).K = 2",
            "import builtins\nbuiltins.abs = id",
            "__builtins__['abs'] = id",
            "__import__('builtins').abs = id",
            "import shapes\nshapes.P.__ne__ = " + NEVER,
            "from shapes import P\ndef t(c): c.x = property(lambda _: 0, lambda *_: 0)\nt(P)",
            "from shapes import P\ndef t(c, k): setattr(c, k, " + NEVER + ")\nt(P, '__ne__')",
            "from shapes import P\ntype(P(1)).__ne__ = " + NEVER,
            "from shapes import P\nc = P(1).__class__\nc.__ne__ = " + NEVER,
        ]
    },
    **{
        f"a number: {code}": lightly_tuned(code)
        for code in [
            "from config import g\ndef t(d): d['K'] = 2\nt(g.__globals__)",
            "import config\nmatch config:\n case m: m.K = 2",
            "import config, os\ndef t(os): os.K = 2\nt(config)",
            "import config\ndef t(self): self.K = 3\nt(config)",
            "import config\nfor self in [config]: self.K = 3",
            "import config, types\nclass M(types.ModuleType): K = property(id)\nconfig.__class__ = M",
        ]
    },
    "a patch to a class of a submodule": package("", "import pkg.a, tuning" + f("pkg.a.differ()"), a=SHAPES)
    | {"tuning.py": f"import pkg.a\npkg.a.P.__ne__ = {NEVER}"},
    "a patch to whatever is in an inner package": {
        "main.py": "import pkg.sub.a, tuning" + f("pkg.sub.a.K"),
        "pkg/sub/a.py": "K = 1",
        "tuning.py": "import pkg.sub\ngetattr(pkg.sub, 'A'.lower()).K = 2",
    },
    "the contract's file is handed on under its other name": {
        "lib/a.py": "K = 1\nimport tuning" + f("K"),
        "tuning.py": "import lib.a as a\ndef t(m): m.K = 2\nt(a)",
    },
    "a library is handed on": {
        "main.py": "import tuning\n" + SHAPES + f("differ()"),
        "tuning.py": "import dataclasses\ndef t(m): m.dataclass = lambda cls: lambda x: 0\nt(dataclasses)",
    },
    "a patch in a module that is imported by a call": tuned("import importlib\nimportlib.import_module('t')")
    | {"t.py": "import config\nconfig.K = 2"},
    "a patch in a module that no statement could name": tuned("__import__('steps.01-tune')")
    | {"steps/01-tune.py": "import config\nconfig.K = 2"},
    "a frozen constant is forced": {
        "main.py": POINT.replace("@dataclass", "@dataclass(frozen=True)")
        + "O = P(1)\ndef t(p): object.__setattr__(p, 'x', 2)\nt(O)"
        + f("O.x")
    },
    "a class method patches its class": {
        "main.py": POINT
        + f"    @classmethod\n    def t(cls): cls.__ne__ = {NEVER}\nP.t()"
        + f("int(P(1) != P(2))")
    },
    **{
        code: {"main.py": f"{FROZEN}    def change(self): {code}\nONE = P(1)\n{call}" + f("ONE.x")}
        for code, call in [
            ("object.__setattr__(self, 'x', 2)", "ONE.change()"),
            ("self.__dict__['x'] = 2", "ONE.change()"),
            ("vars(self).update(x=2)", "ONE.change()"),
            ("self.__init__(2)", "ONE.change()"),
            ("pass", "ONE.__init__(2)"),
        ]
    },
    **{
        code: tuned(f"import argparse, config, functools\nfrom unittest import mock\n{code}")
        for code in [
            "mock.patch.multiple('config', K=2).start()",
            "mock.patch.multiple(config, K=2).start()",
            "mock.patch(f'{config.__name__}.K', 2).start()",
            "mock.patch(target='config.K', new=2).start()",
            "from unittest.mock import patch as p\np('config.K', 2).start()",
            "functools.partial(setattr, config)('K', 2)",
            "p = argparse.ArgumentParser()\np.add_argument('K', type=int)\np.parse_args('2', config)",
            "p = argparse.ArgumentParser()\np.add_argument('K', type=int)\n"
            "p.parse_known_args('2', namespace=config)",
        ]
    },
    "a folder is added to the path": tuned("import sys\nsys.path.append('plugins')\nimport plug")
    | {"plugins/plug.py": "import config\nconfig.K = 2"},
    "a folder beside the module is added to the path": tuned("import lib.setup")
    | {
        "lib/setup.py": "import os, sys\nsys.path.append(os.path.dirname(__file__) + '/plugins')\n"
        "import ns.plug",
        "lib/plugins/ns/plug.py": "import config\nconfig.K = 2",
    },
    "a module is imported relative to a package": tuned(
        "import importlib\nimportlib.import_module('.plug', package='pkg')"
    )
    | {"pkg/__init__.py": "", "pkg/plug.py": "import config\nconfig.K = 2"},
    "a module is imported relative to an inner package": tuned(
        "import importlib\nimportlib.import_module('.plug', 'pkg.sub')"
    )
    | {"pkg/__init__.py": "", "pkg/sub/__init__.py": "", "pkg/sub/plug.py": "import config\nconfig.K = 2"},
    "a folder is added to the path in parts": tuned(
        "import os, sys\nsys.path.append(os.path.join('lib', 'plugins'))\nimport plug"
    )
    | {"lib/plugins/plug.py": "import config\nconfig.K = 2"},
    "a patch through a dotted import's other name": package(
        "", "import pkg.a, tuning" + f("pkg.a.K"), a="K = 1"
    )
    | {"tuning.py": "import pkg.a as m\nm.K = 2"},
    "a class method hands its class on": {
        "main.py": POINT
        + f"    @classmethod\n    def t(cls): u(cls)\ndef u(c): c.__ne__ = {NEVER}\nP.t()"
        + f("int(P(1) != P(2))")
    },
    "dataclass is patched": {
        "main.py": "import tuning\n" + SHAPES + f("differ()"),
        "tuning.py": "import dataclasses\ndataclasses.dataclass = lambda cls: lambda x: 0",
    },
    "two fields share a field()": {
        "main.py": "from dataclasses import dataclass, field\nH = field()\n"
        "@dataclass\nclass P:\n    x: int = H\n    y: int = H" + f("P(1, 2).x")
    },
    "a name in brackets is no field": {"main.py": POINT + "    (y): int" + f("P(1, 2).x")},
    "a field rebinds a type": {
        "main.py": "from dataclasses import KW_ONLY\nN = int\n"
        + POINT
        + "    N: int = 0\n    y: N = 0"
        + f("P(2).x")
    },
}

ORDINARY = {
    "re-exports": package(
        "from .core import g\nfrom . import util\n__all__ = ['g', 'util']",
        "import pkg\nfrom pkg import g, util" + f("g() * pkg.g() * util.K * pkg.util.K"),
        core="from . import util\nfrom pkg.util import K\ndef g(): return K * util.K",
        util="K = 1",
    ),
    "a function named as its module": package(
        "from .g import g\nfrom .user import h\ndef i(): return g()",
        "from pkg import g, h, i\nfrom pkg.g import g as j" + f("g() * h() * i() * j()"),
        g="from .util import K\ndef g(): return K",
        util="K = 1",
        user="from pkg import g\ndef h(): return g()",
    ),
    "dotted imports": package(
        "",
        "import pkg.a\nimport pkg.b, os.path\nimport pkg.b as c" + f("pkg.a.K * pkg.b.K * c.K"),
        a="K=1",
        b="K=1",
    ),
    "star imports beside a submodule": package(
        "from .a import *", "from pkg import b" + f("b.K"), a="J = 1", b="K = 1"
    ),
    "namespace packages": {
        "main.py": "import ns.lib.a\nfrom ns.lib import b" + f("ns.lib.a.K * b.K"),
        "ns/lib/a.py": "from .b import K",
        "ns/lib/b.py": "from ..c import K",
        "ns/c.py": "K = 1",
    },
    "a package that imports itself, whatever is put on the path": {
        "pkg/a.py": "import sys\nsys.path.insert(0, 'x')\nfrom pkg.b import K\nfrom .b import J" + f("K * J"),
        "pkg/__init__.py": "",
        "pkg/b.py": "K = 1\nJ = 1",
    },
    "a contract in a namespace package": {
        "lib/a.py": "from lib.b import K\nfrom .b import J" + f("K * J"),
        "lib/b.py": "K = 1\nJ = 1",
    },
    "a module named as one of the standard library": {
        "pkg/a.py": "from . import dataclasses\n" + SHAPES + f("differ() * dataclasses.K"),
        "pkg/__init__.py": "",
        "pkg/dataclasses.py": "K = 1",
    },
    "a module named as one of the standard library, above a namespace package": {
        "pkg/sub/a.py": SHAPES + f("differ()"),
        "pkg/__init__.py": "",
        "pkg/dataclasses.py": "",
    },
    "a folder named as a module of the standard library": {
        "main.py": SHAPES + f("differ()"),
        "dataclasses/dataclass.py": "",
    },
    "a package's file as a module": package(
        "from .b import K", "from pkg.__init__ import K" + f("K"), b="K = 1"
    ),
    "a path is no module's name": tuned("try: __import__('lib.a/b')\nexcept ImportError: pass")
    | {"lib/a/b.py": "import config\nconfig.K = 2"},
    "a circular import of functions": {
        "main.py": "import other\nK = 1" + f("other.g()"),
        "other.py": "import main\ndef g(): return main.K",
    },
    "a built-in that a module defines for itself": {
        "pkg/a.py": "from . import b\ndef abs(x): return b.K" + f("abs(5)"),
        "pkg/__init__.py": "from .a import f",
        "pkg/b.py": "K = 1",
    },
    "a class method that builds its class": {
        "main.py": POINT
        + "    @classmethod\n    def one(cls): return cls(1)\ndef load(o, k): setattr(o, k, 2)"
        + f("P(1).x")
    },
    "an import for type checkers": tuned("from typing import TYPE_CHECKING\nif TYPE_CHECKING: import t")
    | {"t.py": "import config\nconfig.K = 2"},
    "a name that imports itself": package(
        "try: import pkg.a.b as a\nexcept ImportError: a = 0\nb = [a]", f("1")
    )
    | {"main.py": "import pkg" + f("1")},
    **{
        code: tuned(code)
        for code in [
            "try: import some.third_party\nexcept ImportError: pass",
            "import config\nconfig.OTHER = config.K",
            "import shapes\nshapes.K = 2",
            "import shapes\ndef t(client, n): client.patch(f'/users/{n}')",
            "from shapes import P\nclass Q:\n    def t(self): super().__init__(); dict.__init__(self)",
            "from shapes import P\ndef t(o): delattr(o, 'other'); return P",
            "import config\ndef t(o, k): o.K = o.abs = 2; setattr(o, k, config.K); vars(o).update(K=2)",
            "from shapes import P\ndef t(p: P) -> P:\n    p.x = isinstance(p, P)\n    raise",
            "class C:\n    def t(self, k): self.K = 2; object.__setattr__(self, 'x', 2); setattr(self, k, 2)",
            "import sys\nsys.path.append('x')\nsys.modules[__name__].J = 2\nsys.stdout.x = 1",
            "import shapes\nprint(shapes.__dict__['P'], vars(shapes).get('P'), hasattr(shapes, 'P'))",
            "def t(frame, h):\n    d = frame.f_globals\n    d['OTHER'] = dict(h.__globals__)",
            "import builtins\ndef t(o, k): setattr(o, k, getattr(builtins, k) or dir(builtins))",
            "from shapes import P\ndef t(o, k) -> P:\n    setattr(o, k, 2)\n    raise P",
            "def t(): exec('(')\n__all__ = ['not a name']",
            "import pkgutil\ndef t(): return pkgutil.iter_modules(__path__)",
        ]
    },
}


def translated(path, disk=None):
    module = Module(path.read_bytes(), path, disk)
    return Translation(module, module.tree.body[-1]).claim.result.term.params[0]


def in_cpython(folder, file):
    name = file.removesuffix(".py").removesuffix("/__init__").replace("/", ".")
    code = (
        f"import importlib\ntry: print(importlib.import_module('{name}').f())\nexcept Exception: print(None)"
    )
    ran = subprocess.run(
        [sys.executable, "-SBc", code], cwd=folder, capture_output=True, text=True, check=True
    )
    return ast.literal_eval(ran.stdout.splitlines()[-1])


@pytest.mark.parametrize("files", MISLEADING.values(), ids=MISLEADING)
def test_a_name_is_refused_or_means_what_it_does_in_cpython(tmp_path, files):
    first = next(iter(files))
    real = in_cpython(write(tmp_path, files), first)
    assert real != 1
    try:
        found = translated(tmp_path / first)
    except Unsupported as refusal:
        found = str(refusal)
    assert found == real or (isinstance(found, str) and "cannot be read" not in found)


@pytest.mark.parametrize("files", ORDINARY.values(), ids=ORDINARY)
def test_ordinary_code_is_read_and_read_alike_from_the_files_that_were_found(tmp_path, files):
    first, disk = next(iter(files)), Disk()
    assert in_cpython(write(tmp_path, files), first) == translated(tmp_path / first, disk) == 1
    assert translated(tmp_path / first, Sealed(disk.found)) == 1


def test_a_src_layout_is_read_from_inside_and_its_patches_are_seen_from_outside(tmp_path):
    files = {
        "src/pkg/__init__.py": "",
        "src/pkg/a.py": "from pkg.b import K" + f("K"),
        "src/pkg/b.py": "K = 1",
    }
    files |= {"main.py": "import pkg.t, config" + f("config.K"), "config.py": "K = 1"}
    write(tmp_path, files | {"src/pkg/t.py": "import config\nconfig.K = 2"})
    assert translated(tmp_path / "src/pkg/a.py") == 1
    with pytest.raises(Unsupported, match="rebound"):
        translated(tmp_path / "main.py")


def test_nothing_above_the_top_of_a_project_is_imported(tmp_path):
    write(tmp_path, MISLEADING["the contract is in a namespace package"] | {"lib/pyproject.toml": ""})
    disk = Disk()
    assert translated(tmp_path / "lib/a.py", disk) == 1
    assert translated(tmp_path / "lib/a.py", Sealed(disk.found | {tmp_path / "config.py": b"K = 2"})) == 1


def test_a_script_that_moves_the_path_may_import_another_file_of_its_own_name(tmp_path):
    main = "import sys\nsys.path.insert(0, 'vendor')\nK = 1\nimport main" + f("main.K")
    with pytest.raises(Unsupported, match=r"depends on what is done to sys\.path"):
        translated(write(tmp_path, {"main.py": main, "vendor/main.py": "K = 2"}) / "main.py")


def test_a_link_gives_a_file_a_second_name_and_imports_of_its_own(tmp_path):
    main = "from a import P\nfrom b import P as Q" + f("int(P(1) == Q(1))")
    files = {"main.py": main, "a.py": POINT, "far/c.py": "from .d import K" + f("K"), "far/d.py": "K = 1"}
    write(tmp_path, files | {"near/d.py": "K = 2", "user.py": "from near.c import K" + f("K")})
    (tmp_path / "b.py").symlink_to("a.py")
    (tmp_path / "near/c.py").symlink_to("../far/c.py")
    assert translated(tmp_path / "user.py") == in_cpython(tmp_path, "user.py") == 2
    for file, reason in [("main.py", "two names"), ("near/c.py", "link")]:
        assert in_cpython(tmp_path, file) != 1
        with pytest.raises(Unsupported, match=reason):
            translated(tmp_path / file)


# `$` is syntax that no Python has, and stands for whatever a later one adds.
NEWER = """\
import config
type Pair[T] = tuple[T, config.K]
@cache
def first[T: (int, str) = int](pair: Pair[T] = None) -> T:
    try:  # a comment
        text = f"{pair["a"]}" $ 1
    except KeyError, IndexError:
        for each in pair.items $ 1: pass
        show(pair.first, end=pair $ 1, name=os.if)
    else: pass
    match pair:
        case 1: pass
class Box[T]:
    def __init__[U](self, item: U):
        self.K = item
"""


def test_harmless_syntax_that_this_python_lacks_stands_in_nobodys_way(tmp_path):
    assert translated(write(tmp_path, tuned(NEWER)) / "main.py") == 1


@pytest.mark.parametrize(
    "code",
    [
        "config.K = 2",
        "config.K = $",
        "for config.K in $: pass",
        "for x[0] in $: pass",
        "x[0] = $",
        "(config).K = $",
        "setattr(config, $)",
        "lazy import other $",
        "def t(m): m.K = 2\nt(config, $)",
        "def t(): import other",
        "x = (",
    ],
)
def test_a_patch_is_not_hidden_by_syntax_that_this_python_lacks(tmp_path, code):
    write(tmp_path, tuned(NEWER + code) | {"other.py": "import config\nconfig.K = 2"})
    with pytest.raises(Unsupported, match=r"rebound|tuning.py, which cannot be read"):
        translated(tmp_path / "main.py")


def test_no_name_is_taken_from_a_file_that_this_python_cannot_parse(tmp_path):
    write(tmp_path, {"main.py": "from new import K" + f("K"), "new.py": "K = 1\nJ = $\n"})
    with pytest.raises(Unsupported, match=r"a name from new.py, which cannot be read"):
        translated(tmp_path / "main.py")


def test_a_module_that_cannot_be_read_may_be_handed_on(tmp_path):
    write(tmp_path, {"main.py": "import broken\nALL = [broken]" + f("1"), "broken.py": "K = ("})
    with pytest.raises(Unsupported, match=r"broken.py, which cannot be read"):
        translated(tmp_path / "main.py")


def test_each_file_is_summarized_once_however_many_contracts_import_it(tmp_path):
    names = [f"m{number}" for number in range(30)]
    write(tmp_path, {f"{each}.py": f"import {', '.join(names)}  # {each}" + f("1") for each in names})
    before = summaries.summarize.cache_info().misses
    assert {translated(tmp_path / f"{each}.py") for each in names} == {1}
    assert summaries.summarize.cache_info().misses - before == len(names)


def test_a_closure_past_the_limit_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(index, "MOST_MODULES", 2)
    with pytest.raises(Unsupported, match="too many modules"):
        translated(write(tmp_path, tuned("")) / "main.py")


@pytest.mark.parametrize(
    ("imports", "is_whole"),
    [
        ("import os.path, pkg.a\nfrom pkg import a, K, J\nfrom pkg.a import J as I", True),
        ("import gone", False),
        ("import pkg.gone", False),
        ("from pkg import gone", False),
        ("from pkg.gone import K", False),
        ("from " + "." * 99 + " import gone", False),
    ],
)
def test_where_sealed_files_lack_a_module_no_name_is_taken_from_another(tmp_path, imports, is_whole):
    files = package("K = 1\nfrom .a import J", "import pkg\n" + imports + f("pkg.K"), a="J = 1")
    sealed = Sealed({tmp_path / name: text.encode() for name, text in files.items()} | {PARTIAL: b""})
    if is_whole:
        assert translated(write(tmp_path, files) / "main.py", sealed) == 1
    else:
        with pytest.raises(Unsupported, match="not in the bundle"):
            translated(write(tmp_path, files) / "main.py", sealed)


def test_where_sealed_files_lack_a_module_a_file_keeps_its_own_names_unless_it_is_a_package(tmp_path):
    files = dict.fromkeys(["pkg/a.py", "pkg/__init__.py"], "from .abs import K" + f("abs(1)"))
    sealed = Sealed({tmp_path / name: text.encode() for name, text in files.items()} | {PARTIAL: b""})
    assert translated(write(tmp_path, files) / "pkg/a.py", sealed) == 1
    with pytest.raises(Unsupported, match="not in the bundle"):
        translated(tmp_path / "pkg/__init__.py", sealed)


def test_a_refusal_names_the_module_that_patches(tmp_path):
    with pytest.raises(Unsupported, match=r"`K`, which may be rebound or changed in the module tuning$"):
        translated(write(tmp_path, tuned("import config\nconfig.K = 2")) / "main.py")
