"""The shipped weights, logs and tables, and the code that makes them again."""
