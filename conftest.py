"""What may skip, and the fixtures for tests of the built book."""

import re
from pathlib import Path

import matplotlib
import pytest

from fairopt import datasets

# Not through MPLBACKEND, which the notebooks' kernels would inherit.
matplotlib.use("Agg")

LOADER = re.compile(r"\bload_(?:adult|credit|crime|student)\b")


def pytest_addoption(parser):
    parser.addoption("--no-skips", action="store_true", help="count a skipped test as failed")


def fetch_data_for(source):
    """Fetch what the source will load, so that no progress bar lands in the compared output."""
    for name in set(LOADER.findall(source)):
        getattr(datasets, name)()
    if "load_student" in source and "mathematics" in source:
        datasets.load_student("mathematics")


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_setup(item):
    if isinstance(item, pytest.DoctestItem):
        fetch_data_for("".join(example.source for example in item.dtest.examples))
    elif item.path.suffix == ".ipynb":
        notebook = item.parent
        if not hasattr(notebook, "missing_data"):
            notebook.missing_data = None
            try:
                code = [cell.source for cell in notebook.nb.cells if cell.cell_type == "code"]
                fetch_data_for("\n".join(code))
            except datasets.DataUnavailableError as error:
                notebook.missing_data = error
        if notebook.missing_data:
            raise notebook.missing_data


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item, call):
    report = yield
    # Not its subclass: a file with the wrong checksum is a failure.
    if call.excinfo and call.excinfo.type is datasets.DataUnavailableError:
        report.outcome = "skipped"
        report.longrepr = (str(item.path), 1, str(call.excinfo.value).partition(" Cause:")[0])
    return refuse_skip(report, item.config)


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report(collector):
    return refuse_skip((yield), collector.config)


def refuse_skip(report, config):
    if report.skipped and config.getoption("--no-skips"):
        report.outcome = "failed"
        report.longrepr = f"Nothing may skip under --no-skips: {report.longrepr}"
    return report


@pytest.fixture(scope="session")
def site():
    """The folder of the built book."""
    folder = Path(__file__).parent / "_build" / "html"
    assert (folder / "index.html").exists(), "Build the book first, with `make book`."
    return folder
