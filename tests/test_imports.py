"""The rules that keep the two methods apart and `import fairopt` light."""

import ast
import importlib.util
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
SHARED = {"_threads", "_validation", "errors"}


def imported_parts(source, package):
    """The parts of fairopt that a module imports, inside its functions too."""
    names = []
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            module = importlib.util.resolve_name("." * node.level + (node.module or ""), package)
            names += [f"{module}.{alias.name}" for alias in node.names]
    return {name.split(".")[1] for name in names if name.startswith("fairopt.")}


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
    assert imported_parts(source, "fairopt.lowrank") == {"plotting"}


@pytest.mark.parametrize("method", ["regression", "lowrank"])
def test_a_method_imports_only_itself_and_the_shared_helpers(method):
    parts = set()
    for path in (ROOT / "fairopt" / method).rglob("*.py"):
        package = ".".join(path.parent.relative_to(ROOT).parts)
        parts |= imported_parts(path.read_text(encoding="utf-8"), package)
    assert parts - SHARED == {method}


def test_every_loop_has_a_bound():
    for path in (ROOT / "fairopt").rglob("*.py"):
        nodes = ast.walk(ast.parse(path.read_text(encoding="utf-8")))
        assert not any(isinstance(node, ast.While) for node in nodes), path


def test_importing_fairopt_loads_no_solver_and_no_plotting():
    code = "import sys, fairopt, fairopt.regression, fairopt.lowrank; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True, cwd=ROOT).split()
    assert not {"cvxpy", "pyscipopt", "matplotlib", "pooch"} & set(loaded)
