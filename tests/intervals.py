def agrees(estimate, expected, *, precision):
    """`expected` lies in the 95% interval widened by half again, and that interval is narrow.

    Its reach may be at most `precision` times `expected`, or else noise alone would pass.
    """
    reach = (estimate.high - estimate.low) / 2
    return abs(estimate.value - expected) < 1.5 * reach and reach < precision * abs(expected)
