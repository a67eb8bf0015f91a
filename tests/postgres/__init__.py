"""The differential test against a PostgreSQL server. docs/postgresql.md says how to run it."""
