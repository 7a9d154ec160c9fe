"""Rows in a form that DuckDB can scan, and from which Python can read any one row again."""
