"""What a judge's calls are expected to cost by each route, and which of them `--batch` takes.

A batch halves the price of a token, but the cache takes nine tenths off a long prompt, and a batch often misses it.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field

from calibrant.judging.wording import dollars
from calibrant.llm.catalog import Price, listing, price, price_on, routes_of
from calibrant.llm.throttle import START
from calibrant.models import LlmSpec
from calibrant.models.runs import Route

FOUND_IN_A_BATCH = 0.3
"""The least share of a batch's requests that find the cache, as Anthropic reports it. OpenAI gives no figure."""
BY: dict[Route, str] = {"plain": "in a plain run", "batch": "as a batch", "flex": "on the flex tier"}
MISSES = "A batch would often miss the long prompt in the provider's cache."
WAITS: dict[Route, str] = {
    "plain": "Answers arrive as it runs.",
    "batch": "Answers come within 24 hours, often sooner.",
    "flex": "A call may take up to 15 minutes, and the run stays open.",
}


@dataclass(frozen=True)
class Load:
    """A judge's calls, and the tokens of one."""

    spec: LlmSpec
    calls: int
    prompt: float
    reply: float
    shared: float
    """Of `prompt`, those that the provider is known to cache."""
    found: Mapping[bool, float] = field(default_factory=dict)
    """Those that earlier calls did find there, by whether they were in a batch."""

    def cost(self, route: Route, usual: Price) -> float:
        return price_on(route, self.spec, usual).of(self.prompt, self.reply) * self.calls - self.saved(route, usual)

    def saved(self, route: Route, usual: Price) -> float:
        """By the cache. The calls that go first find nothing in it, and a miss writes to it."""
        batched, known = route == "batch", listing(self.spec.llm_client, self.spec.model)
        if not usual.listed or (batched and "cache_read_input_token_cost_batches" not in known):
            return 0.0
        found = self.found.get(batched, self.shared * (FOUND_IN_A_BATCH if batched else 1))
        read = min(found, self.prompt) * max(0, self.calls - (1 if batched else START))
        return price_on(route, self.spec, usual).saved(read, max(0.0, self.shared * self.calls - read))


@dataclass(frozen=True)
class Choice:
    route: Route
    costs: Mapping[Route, float]
    """Of each route that was open. Empty where litellm's price is not the one in use."""

    def __str__(self) -> str:
        said = f"It is expected to cost least {BY[self.route]}"
        if self.costs:
            others = (f"{dollars(cost)} {BY[one]}" for one, cost in self.costs.items() if one != self.route)
            said += f": about {dollars(self.costs[self.route])}, against {' and '.join(others)}"
        why = f" {MISSES}" if self.route == "plain" else ""
        return f"{said}.{why} {WAITS[self.route]}"


def choose(load: Load, usual: Price | None, stored: bool) -> Choice:
    """At a tie it takes a batch, which needs no process to wait for it. Only `stored` answers can come in one."""
    routes: list[Route] = [*(route for route in routes_of(load.spec) if stored or route != "batch"), "plain"]
    if (listed := price(load.spec.llm_client, load.spec.model)) is None:
        return Choice(routes[0], {})
    costs = {route: load.cost(route, listed) for route in routes}  # the user's price says nothing of the cache
    return Choice(min(routes, key=lambda route: round(costs[route], 9)), costs if usual == listed else {})
