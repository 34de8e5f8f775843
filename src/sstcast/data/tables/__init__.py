"""The one reader of tables: index series, stations and CPT files, as text or as a workbook."""

from sstcast.data.tables.reader import pick_column, read_monthly_table, read_table, read_with_doubts, refuse_doubts

__all__ = ["pick_column", "read_monthly_table", "read_table", "read_with_doubts", "refuse_doubts"]
