def columns_of(calls: tuple[tuple[object, ...], ...]) -> list[bytes]:
    """Returns a column for each field of Call. One of JSON is empty if a value is unusual."""
