"""Rendering only. It takes results as plain data, and gives the page, tables, charts and terminal output."""
