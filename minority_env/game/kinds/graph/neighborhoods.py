"""The `Groups` of a game on a graph. Each agent's group is itself and its neighbours."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from minority_env import lanes
from minority_env._jit.compilation import compiled
from minority_env._support.arrays import Floats
from minority_env.game import columns
from minority_env.game.columns import Row
from minority_env.game.graphs import Graph
from minority_env.game.kinds.graph.counting import EdgeCounter, TileCounter, counter_for
from minority_env.game.kinds.groups.groups import GroupRoster, OutcomeViews
from minority_env.game.kinds.roles import Place
from minority_env.game.outcomes import ResourceOutcome
from minority_env.game.resource_payoff import ResourcePayoff
from minority_env.game.sums import Sums

_FEW_ACTIONS = 4
"""Up to this many actions, counting each by tiles is quicker than one pass along the edges."""


@compiled
class Neighborhoods(NamedTuple):
    """The last round and the sums of every neighbourhood. The last axis of blocks is the agents."""

    sides: int
    limited: int
    """1 if the resources have capacities, and otherwise 0. It is compiled in."""
    capacities: tuple[int, ...] | NDArray[np.int64]
    """Those of every payoff's rule. Two are a tuple, whose length is compiled in."""
    has_two_actions: int
    """1 or 0. It is compiled in."""
    starts: NDArray[np.int64]
    """(n + 1,): where each agent's neighbours start in `neighbors`."""
    neighbors: NDArray[np.int32]
    counter: TileCounter | EdgeCounter
    counts_in_turn: bool
    """Whether `counter` counts each of more than two actions in turn."""
    size: lanes.Blocks
    counts: lanes.Blocks
    """(actions, blocks): how many in the neighbourhood played each action."""
    players: lanes.Blocks
    """How many in the neighbourhood did not abstain."""
    coins: NDArray[np.int64]
    """With two actions, the lots that break ties: a bit for each neighbourhood."""
    draws: lanes.Blocks
    """With more actions, those lots."""
    winners: lanes.Blocks
    """(payoffs, blocks)."""
    amounts: lanes.Blocks
    """(rows, actions, blocks): each payoff's rewards, in the row with its number, and points."""
    point_rows: NDArray[np.int64]
    """(payoffs,): the row of `amounts` with each payoff's points. Where points equal rewards they
    share a row, since a large graph's round waits for memory."""
    rounds: NDArray[np.int64]
    """(1,): the number of rounds in the two sums that follow."""
    squared_offsets: lanes.Blocks
    earned: lanes.Blocks
    """The sum of each agent's rewards."""

    def count_actions(self, now: Row, played: NDArray[np.int16], rng: np.random.Generator) -> None:
        counts = self.counts
        if self.has_two_actions or self.counts_in_turn:
            for action in range(1, len(counts)):
                self.counter.count_action(played, action, counts[action])
            for block in range(len(self.size)):
                rest = self.size[block]
                for action in range(1, len(counts)):
                    lanes.short_loop()
                    rest = rest - counts[action, block]
                counts[0, block] = rest
        else:
            self.count_many_actions(played)
        may_abstain = len(counts) > self.sides
        if may_abstain:
            for block in range(len(self.size)):
                self.players[block] = self.size[block] - counts[self.sides, block]
        self.draw_lots(len(played), rng)

    def count_many_actions(self, played: NDArray[np.int16]) -> None:
        """Count all the actions in one pass over the edges."""
        counts, starts = lanes.flat(self.counts), self.starts
        counts.fill(0)
        for agent in range(len(played)):
            counts[np.uint16(played[agent]), agent] = 1
            for edge in range(np.uint64(starts[agent]), np.uint64(starts[agent + 1])):
                lanes.short_loop()
                counts[np.uint16(played[np.uint32(self.neighbors[edge])]), agent] += 1

    def draw_lots(self, n: int, rng: np.random.Generator) -> None:
        if self.has_two_actions:
            for block in range(len(self.coins)):
                self.coins[block] = lanes.random_word(rng)
        else:
            lanes.fill_uniform(lanes.flat(self.draws)[:n], rng)

    def pay(self, now: Row, payoff: int, rule: ResourcePayoff) -> None:
        known = self.with_constants(rule)
        counts, players = lanes.strips(self.counts), lanes.strips(self.players)
        size, winners = lanes.strips(self.size), lanes.strips(self.winners[payoff])
        rewards = lanes.strips(self.amounts[payoff])
        points = lanes.strips(self.amounts[self.point_rows[payoff]])
        for strip in range(self.strip_count()):
            lanes.short_loop()
            winner = known.pay(
                counts[:, strip],
                players[strip],
                size[strip],
                self.lots(strip),
                rewards[:, strip],
                points[:, strip],
            )
            winners[strip] = lanes.like(size[strip], winner)

    def with_constants(self, rule: ResourcePayoff) -> ResourcePayoff:
        """Return the same rule with what the compiler knows of it, which makes it much quicker."""
        return ResourcePayoff(rule.formula, rule.own_effect, self.limited == 1, self.capacities)  # type: ignore[arg-type]

    def strip_count(self) -> int:
        """Return the number of strips of 8 agents. A formula's values then fit in registers."""
        return (len(self.starts) - 2) // lanes.STRIP + 1

    def lots(self, strip: int) -> lanes.Block:
        """Return the lots that break the ties of one strip."""
        if self.has_two_actions:  # A coin is lot enough: 0 gives a tie to side 0, and 0.5 to 1.
            zeros = lanes.like(lanes.strips(self.earned)[strip], 0.0)
            return lanes.where(lanes.strips(self.coins)[strip], 0.5, zeros)
        return lanes.strips(self.draws)[strip]

    def outcome(self, payoff: int, rule: ResourcePayoff) -> ResourceOutcome:
        return ResourceOutcome(
            state=0,
            next_state=0,
            winner=lanes.flat(self.winners)[payoff],
            attendance=lanes.flat(self.counts)[: self.sides],
            players=lanes.flat(self.players),
            rewards=lanes.flat(self.amounts)[payoff],
            points=lanes.flat(self.amounts)[self.point_rows[payoff]],
            size=lanes.flat(self.size),
            rule=rule,
            price_return=0.0,
        )

    def add_to_sums(self, now: Row, rule: ResourcePayoff) -> None:
        self.rounds[0] += 1
        known = self.with_constants(rule)
        for block in range(len(self.size)):
            lanes.short_loop()
            squares = self.squared_offsets[block]
            for resource in range(len(known.capacities)):
                offset = self.counts[resource, block] - known.target(resource, self.players[block])
                squares = squares + offset * offset
            self.squared_offsets[block] = squares

    def add_pay_to_sums(
        self, paid: Row, paid_actions: NDArray[np.int16], roster: GroupRoster
    ) -> None:
        for cohort in range(paid[columns.FIRST_PAID_COHORT], len(roster.sizes)):
            rewards = self.amounts[roster.payoff_numbers[cohort]]
            first = roster.first_seats[cohort]
            stop = first + roster.sizes[cohort]
            for block in range(first // lanes.LANES, lanes.blocks_for(stop)):
                own = _lanes_between(first - block * lanes.LANES, stop - block * lanes.LANES)
                actions = lanes.block_of(paid_actions, block)
                earned = self.earned[block]
                for resource in range(self.sides):
                    chose = own & lanes.bits(actions == resource)
                    earned = lanes.where(chose, earned + rewards[resource, block], earned)
                self.earned[block] = earned

    def waste(self, rule: ResourcePayoff) -> float:
        counts, players = lanes.flat(self.counts), lanes.flat(self.players)
        n = len(self.starts) - 1
        waste = 0.0
        for agent in range(n):
            squares = 0.0
            for resource in range(self.sides):
                squares += (counts[resource, agent] - rule.target(resource, players[agent])) ** 2
            waste += squares / (2 * lanes.flat(self.size)[agent])
        return waste / n

    def views(self, payoff: int, seats: slice) -> OutcomeViews:
        return OutcomeViews(
            winner=lanes.flat(self.winners[payoff])[seats],
            attendance=lanes.flat(self.counts)[: self.sides, seats],
            players=lanes.flat(self.players)[seats],
            rewards=lanes.flat(self.amounts[payoff])[:, seats],
            points=lanes.flat(self.amounts[self.point_rows[payoff]])[:, seats],
            size=lanes.flat(self.size)[seats],
        )

    def sums(self, attendances: Floats, products: Floats, places: Sequence[Place]) -> Sums:
        n = len(self.starts) - 1
        wastes = lanes.from_blocks(self.squared_offsets, n) / lanes.from_blocks(self.size, n)
        earned = lanes.from_blocks(self.earned, n)
        return Sums(
            rounds=int(self.rounds[0]),
            wastes=2 * wastes.sum(),
            squared_excesses=np.nan,
            resources_in_use=np.nan,
            attendances=attendances,
            products=products,
            points=np.zeros(len(places)),
            rewards=np.array([earned[place.seats].sum() for place in places]),
            by_state=np.zeros(0),
        )

    def clear(self) -> None:
        for sums in self.rounds, self.squared_offsets, self.earned:
            sums.fill(0)


@compiled
def _lanes_between(first: int, stop: int) -> lanes.Word:
    """Return the lanes from `first` up to `stop`. Either may lie outside the block."""
    from_first = lanes.EVERYONE << max(first, 0)
    up_to_stop = ~np.uint64(0) >> np.uint64(max(lanes.LANES - stop, 0))
    return from_first & np.int64(up_to_stop)


def new_neighborhoods(graph: Graph, actions: int, rules: Sequence[ResourcePayoff]) -> Neighborhoods:
    """Return the neighbourhoods of a match with these payoffs, before any round is played."""
    blocks = lanes.blocks_for(graph.n)
    capacities = rules[0].capacities
    counter = counter_for(graph)
    point_rows = np.arange(len(rules))
    linear = [payoff for payoff, rule in enumerate(rules) if rule.is_linear()]
    point_rows[linear] = len(rules) + np.arange(len(linear))
    size = lanes.to_blocks(graph.degrees, np.int32)
    size += 1  # Idle lanes get a size of 1 too, so that nothing is divided by 0.
    return Neighborhoods(
        sides=len(capacities),
        limited=lanes.Constant(rules[0].limited),
        capacities=tuple(capacities.tolist()) if len(capacities) == 2 else capacities,
        has_two_actions=lanes.Constant(actions == 2),
        starts=graph.starts.values,
        neighbors=graph.targets.values,
        counter=counter,
        counts_in_turn=actions <= _FEW_ACTIONS and isinstance(counter, TileCounter),
        size=size,
        counts=lanes.zeros((actions, blocks), np.int32),
        players=lanes.to_blocks(lanes.flat(size), np.int32),
        coins=np.zeros(blocks, np.int64),
        draws=lanes.zeros((0 if actions == 2 else blocks,), np.float64),
        winners=lanes.zeros((len(rules), blocks), np.int32),
        amounts=lanes.zeros((len(rules) + len(linear), actions, blocks), np.float64),
        point_rows=point_rows,
        rounds=np.zeros(1, np.int64),
        squared_offsets=lanes.zeros((blocks,), np.float64),
        earned=lanes.zeros((blocks,), np.float64),
    )
