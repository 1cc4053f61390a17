"""What a call cost, and the most that one can cost."""

from dataclasses import replace

from harness.deposit.spend import Charge
from harness.protocol.worker import Profile, Rates
from harness.session.model import Reply, Usage

TEMPLATE_TOKENS = 2048
"""Allowed for what a server adds to a request: its chat template, and its instructions on tools."""
WRITE_PREMIUM = 1.25
"""What OpenAI and Anthropic charge for a cache write, as a multiple of the input price."""


def cost(usage: Usage, profile: Profile) -> Charge:
    """By the profile's prices alone."""
    if profile.prices is None:
        return Charge(usage.tokens)
    return Charge(usage.tokens, _dollars(usage, profile.prices.rates(usage.tokens - usage.output)))


def _dollars(usage: Usage, rates: Rates, write_premium: float = 1) -> float:
    cached = rates.input if rates.cached is None else rates.cached
    written = rates.input * write_premium if rates.cache_write is None else rates.cache_write
    micro = usage.input * rates.input + usage.cached * cached + usage.cache_write * written
    return (micro + usage.output * rates.output) / 1e6


def with_write_premium(reply: Reply, profile: Profile) -> Reply:
    """A served model's reply, billed for its cache writes even if the profile gives no price for them."""
    usage = reply.usage
    if not (usage and usage.cache_write and profile.prices):
        return reply
    least = _dollars(usage, profile.prices.rates(usage.tokens - usage.output), WRITE_PREMIUM)
    return replace(reply, billed=max(least, reply.billed or 0))


def ceiling(request_bytes: int, profile: Profile) -> Charge:
    """The most that a request can cost: a token for each byte, and a full reply."""
    return dearest(request_bytes + TEMPLATE_TOKENS, profile.max_output, profile)


def dearest(tokens: int, output: int, profile: Profile) -> Charge:
    """The cost of so much input and output, at whichever rates could be highest."""
    if profile.prices is None:
        return Charge(tokens + output)
    ways = Usage(tokens, 0, 0, output), Usage(0, tokens, 0, output), Usage(0, 0, tokens, output)
    tiers = [profile.prices, *(tier for tier in profile.prices.tiers if tokens > tier.above)]
    return Charge(
        tokens + output, max(_dollars(way, rates, WRITE_PREMIUM) for way in ways for rates in tiers)
    )
