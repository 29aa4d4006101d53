"""How far a reported number may be from the measured one."""

TOLERANCE = 0.15


def is_within_tolerance(reported: float | None, measured: float | None) -> bool:
    """A voice with no pitch is reported as None or as 0."""
    reported, measured = reported or 0.0, measured or 0.0
    return abs(reported - measured) <= TOLERANCE * measured * (1 + 1e-9)
