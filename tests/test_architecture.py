import ast
import subprocess
import sys
from pathlib import Path

import dynas_bounds

ROOT = Path(dynas_bounds.__file__).parent
# Each layer may import only from itself and from those before it.
LAYERS = [
    {"data"},
    {"bounds"},
    {"tables"},
    {"archive", "live"},
    {"reports"},
    {"cli"},
    {"__main__", "__init__"},
]
LEVEL = {name: level for level, names in enumerate(LAYERS) for name in names}


def imports():
    for path in ROOT.rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.Import | ast.ImportFrom):
                for alias in node.names:
                    yield (
                        path.relative_to(ROOT),
                        f"{getattr(node, 'module', '')}.{alias.name}".strip(".").split("."),
                    )


def test_imports_point_one_way():
    own = [(path.parts[0].removesuffix(".py"), names[1]) for path, names in imports() if names[0] == "dynas_bounds"]
    assert len(own) > 100
    assert {(part, used) for part, used in own if part != used and LEVEL[used] >= LEVEL[part]} == set()


def test_imports_point_one_way_within_live():
    layers = [
        {"problems", "results", "workers"},
        {"engine", "wins", "shares"},
        {"solvers", "learning"},
        {"policies"},
        {"portfolios"},
        {"experiments", "selection"},
        {"show", "starter", "minimizing"},
    ]
    level = {name: index for index, names in enumerate(layers) for name in names}
    own = [(path.parts, names) for path, names in imports() if names[:2] == ["dynas_bounds", "live"]]
    within = [(parts[1].removesuffix(".py"), names[2]) for parts, names in own if parts[0] == "live"]
    assert len(within) > 50
    assert {(part, used) for part, used in within if level[used] > level[part]} == set()


def test_only_the_download_module_uses_the_network():
    users = {path.as_posix() for path, names in imports() if names[0] in ("requests", "urllib3", "http")}
    assert users == {"archive/download.py"}


def test_every_public_name_loads_in_a_fresh_interpreter():
    code = "import dynas_bounds as db; print(len([getattr(m, n) for m in (db, db.live) for n in m.__all__]))"
    assert int(subprocess.run([sys.executable, "-c", code], check=True, capture_output=True).stdout) > 30
