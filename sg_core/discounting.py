"""The unit in which values are reported."""


def value_unit(discount: float) -> float:
    """What turns a discounted sum into a value: 1 - discount, or 1 at discount 1, where values are plain sums."""
    return 1 - discount if discount < 1 else 1.0
