"""exp for a block, from additions and products alone, so that every machine gives the same bits."""

import math

from minority_env._jit.blocks import Block
from minority_env._jit.compilation import compiled
from minority_env.lanes.vectors import bits, like, maximum, minimum, power_of_two, short_loop, where

_LN2_HIGH, _LN2_LOW = 0.6931471803691238, 1.9082149292705877e-10  # the first has 32 bits
_ROUNDER = 1.5 * 2.0**52
_TAYLOR = tuple(1 / math.factorial(power) for power in reversed(range(14)))
_NEGLIGIBLE = -600.0  # smaller results would lead to subnormal numbers, which are slow


@compiled
def _split(exponent: Block) -> tuple[Block, Block]:
    """The whole number of times that ln 2 goes into `exponent`, to the nearest, and the rest."""
    halvings = (exponent * (1 / math.log(2)) + _ROUNDER) - _ROUNDER
    return halvings, (exponent - halvings * _LN2_HIGH) - halvings * _LN2_LOW


@compiled
def decay(exponent: Block) -> Block:
    """exp(exponent) for exponents up to 0, within rounding. Below -600 it gives 0."""
    halvings, rest = _split(maximum(exponent, _NEGLIGIBLE))
    series = like(rest, _TAYLOR[0])
    for coefficient in _TAYLOR[1:]:
        short_loop()  # unrolled, it would sum one register at a time and wait for each term
        series = series * rest + coefficient
    return where(bits(exponent >= _NEGLIGIBLE), series * power_of_two(halvings), 0.0)


@compiled
def logistic(value: Block) -> Block:
    """1 / (1 + exp(-value)), within rounding or 1e-260. Below -600 it gives 0.

    Pade's fraction for exp has half the terms of Taylor's series, and shares the one division.
    """
    halvings, rest = _split(minimum(maximum(value, _NEGLIGIBLE), -_NEGLIGIBLE))
    square = rest * rest
    even = ((square + 840) * square + 75600) * square + 665280
    odd = ((42 * square + 10080) * square + 332640) * rest
    odds = (even + odd) * power_of_two(halvings)
    return maximum(odds / (odds + (even - odd)) - 1e-260, 0.0)  # just over exp(-600)
