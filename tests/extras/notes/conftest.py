from in_process import desk, first_book  # noqa: F401
