"""From a CSV or Excel file to a report that stands on its own."""

from fairopt.report.build import Report, make_report
from fairopt.report.reading import CheckedTable, read_table

__all__ = ["CheckedTable", "Report", "make_report", "read_table"]
