"""Programs and supports from users' files."""
