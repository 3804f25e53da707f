"""The rules that keep the library's layers apart, its loops bounded and its names unique."""

import ast
import importlib.util
import subprocess
import sys
from collections import Counter
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
SHARED = {"_threads", "_validation", "errors"}


def imported_names(source, package):
    """What a module imports from fairopt, inside its functions too, without that first word."""
    names = []
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            module = importlib.util.resolve_name("." * node.level + (node.module or ""), package)
            names += [f"{module}.{alias.name}" for alias in node.names]
    return {name.removeprefix("fairopt.") for name in names if name.startswith("fairopt.")}


def sources(folder=""):
    return {path: path.read_text("utf-8") for path in (ROOT / "fairopt" / folder).rglob("*.py")}


@pytest.mark.parametrize(
    "source",
    [
        "import fairopt.plotting",
        "from fairopt import plotting",
        "from ..plotting import plot",
        "def plot():\n    from fairopt.plotting import plot",
    ],
)
def test_every_form_of_import_is_seen(source):
    assert {n.split(".")[0] for n in imported_names(source, "fairopt.lowrank")} == {"plotting"}


@pytest.mark.parametrize(
    ("folder", "below"),
    [
        ("regression", []),
        ("regression/paper", []),
        ("regression/_fit", ["regression.evidence"]),
        ("lowrank", []),
        ("lowrank/paper", []),
        ("lowrank/_data", []),
        ("lowrank/_solve", ["lowrank._data", "lowrank.paper"]),
    ],
)
def test_a_folder_imports_only_itself_and_what_lies_below(folder, below):
    allowed = tuple(f"{name}." for name in [folder.replace("/", "."), *below, *SHARED])
    found = sources(folder)
    assert len(found) > 3
    for path, source in found.items():
        for name in imported_names(source, ".".join(path.parent.relative_to(ROOT).parts)):
            assert f"{name}.".startswith(allowed), f"{path} imports {name}"


def test_every_loop_has_a_bound():
    for path, source in sources().items():
        assert not any(isinstance(node, ast.While) for node in ast.walk(ast.parse(source))), path


def test_no_two_classes_or_constants_share_a_name():
    names = Counter()
    for source in sources().values():
        for node in ast.parse(source).body:
            if isinstance(node, ast.ClassDef):
                names[node.name.strip("_")] += 1
            elif isinstance(node, ast.Assign):
                targets = ast.walk(node.targets[0])
                names.update(n.id for n in targets if isinstance(n, ast.Name) and n.id.isupper())
    assert [name for name, count in names.items() if count > 1] == []


def test_importing_fairopt_loads_no_solver_and_no_plotting():
    code = "import sys, fairopt, fairopt.regression, fairopt.lowrank; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True, cwd=ROOT).split()
    assert not {"cvxpy", "pyscipopt", "matplotlib", "pooch"} & set(loaded)
