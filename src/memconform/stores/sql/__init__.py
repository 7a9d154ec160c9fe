"""SQLite, Postgres, and tables in which the application chose the columns."""
