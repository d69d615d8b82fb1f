"""The costly parts of a negative binomial likelihood."""

import math

import jax
import jax.numpy as jnp
from jax import Array
from jax.scipy.special import gammaln
from jax.typing import ArrayLike

jax.config.update("jax_enable_x64", True)

ROOT_HALF_BITS = 0x3FE6A09E667F3BCD
# With the mantissa in [√½, √2), ten terms of the series for artanh reach machine precision.
TERMS = 10


@jax.custom_jvp
def fast_log(x: Array) -> Array:
    """log x for float64 x ≥ 1, vectorised. XLA's own calls the C library for each number."""
    bits = jax.lax.bitcast_convert_type(x, jnp.int64)
    exponent = (bits - ROOT_HALF_BITS) >> 52
    mantissa = jax.lax.bitcast_convert_type(bits - (exponent << 52), jnp.float64)
    s = (mantissa - 1) / (mantissa + 1)
    series = jnp.zeros_like(s)
    for term in reversed(range(TERMS)):
        series = series * (s * s) + 2 / (2 * term + 1)
    result = s * series + exponent.astype(jnp.int32) * math.log(2)
    return jnp.where(x < jnp.inf, result, x)


fast_log.defjvps(lambda tangent, _, x: tangent / x)


def log_coefficient(count: ArrayLike, concentration: ArrayLike) -> Array:
    """The log of the binomial coefficient, the part that does not depend on the mean."""
    count = jnp.asarray(count)
    return gammaln(count + concentration) - gammaln(concentration) - gammaln(count + 1)
