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
from minority_env.game.kinds.groups.groups import GroupRoster, OutcomeViews
from minority_env.game.kinds.roles import Place
from minority_env.game.outcomes import ResourceOutcome
from minority_env.game.resource_payoff import ResourcePayoff
from minority_env.game.sums import Sums


@compiled
class Neighborhoods(NamedTuple):
    """The last round and the sums of every neighbourhood. The last axis of blocks is the agents."""

    sides: int
    starts: NDArray[np.int64]
    """(n + 1,): where each agent's neighbours start in `neighbors`."""
    neighbors: NDArray[np.int32]
    running_ones: NDArray[np.int32]
    """With two actions: for each place in `neighbors`, how many before it played 1."""
    size: lanes.Blocks
    counts: lanes.Blocks
    """(actions, blocks): how many in the neighbourhood played each action."""
    players: lanes.Blocks
    """How many in the neighbourhood did not abstain."""
    draws: lanes.Blocks
    """The lots that break ties."""
    winners: lanes.Blocks
    """(payoffs, blocks)."""
    rewards: lanes.Blocks
    """(payoffs, actions, blocks)."""
    points: lanes.Blocks
    """(payoffs, actions, blocks)."""
    rounds: NDArray[np.int64]
    """(1,): the number of rounds in the two sums that follow."""
    squared_offsets: lanes.Blocks
    earned: lanes.Blocks
    """The sum of each agent's rewards."""

    def count_actions(self, now: Row, played: NDArray[np.int16], rng: np.random.Generator) -> None:
        if len(self.counts) == 2:
            self.count_two_actions(played, rng)
        else:
            self.count_any_actions(played, rng)

    def count_two_actions(self, played: NDArray[np.int16], rng: np.random.Generator) -> None:
        # One running sum over all the edges has no branch that depends on an agent's degree.
        counts, running = lanes.flat(self.counts), self.running_ones
        total = np.int32(0)
        for edge in range(len(self.neighbors)):
            total = np.int32(total + played[np.uint32(self.neighbors[edge])])
            running[edge + 1] = total
        before = np.int32(0)
        for agent in range(len(played)):
            lanes.short_loop()
            total = running[np.uint64(self.starts[agent + 1])]
            counts[1, agent] = played[agent] + total - before
            before = total
        for block in range(len(self.size)):
            self.counts[0, block] = self.size[block] - self.counts[1, block]
            zeros = lanes.like(self.draws[block], 0.0)
            # Of two actions a coin is lot enough: 0 gives a tie to side 0, and 0.5 to side 1.
            self.draws[block] = lanes.where(lanes.random_word(rng), 0.5, zeros)

    def count_any_actions(self, played: NDArray[np.int16], rng: np.random.Generator) -> None:
        counts, starts = lanes.flat(self.counts), self.starts
        counts.fill(0)
        for agent in range(len(played)):
            counts[np.uint16(played[agent]), agent] = 1
            for edge in range(np.uint64(starts[agent]), np.uint64(starts[agent + 1])):
                lanes.short_loop()
                counts[np.uint16(played[np.uint32(self.neighbors[edge])]), agent] += 1
            lanes.flat(self.draws)[agent] = rng.random()
        may_abstain = len(counts) > self.sides
        if may_abstain:
            for block in range(len(self.size)):
                self.players[block] = self.size[block] - self.counts[self.sides, block]

    def pay(self, now: Row, payoff: int, rule: ResourcePayoff) -> None:
        for block in range(len(self.size)):
            winner = rule.pay(
                self.counts[:, block],
                self.players[block],
                self.size[block],
                self.draws[block],
                self.rewards[payoff, :, block],
                self.points[payoff, :, block],
            )
            self.winners[payoff, block] = lanes.like(self.size[block], winner)

    def outcome(self, payoff: int, rule: ResourcePayoff) -> ResourceOutcome:
        return ResourceOutcome(
            state=0,
            next_state=0,
            winner=lanes.flat(self.winners)[payoff],
            attendance=lanes.flat(self.counts)[: self.sides],
            players=lanes.flat(self.players),
            rewards=lanes.flat(self.rewards)[payoff],
            points=lanes.flat(self.points)[payoff],
            size=lanes.flat(self.size),
            rule=rule,
            price_return=0.0,
        )

    def add_to_sums(self, now: Row, rule: ResourcePayoff) -> None:
        self.rounds[0] += 1
        for block in range(len(self.size)):
            squares = self.squared_offsets[block]
            for resource in range(self.sides):
                offset = self.counts[resource, block] - rule.target(resource, self.players[block])
                squares = squares + offset * offset
            self.squared_offsets[block] = squares

    def add_pay_to_sums(
        self, paid: Row, paid_actions: NDArray[np.int16], roster: GroupRoster
    ) -> None:
        for cohort in range(paid[columns.FIRST_PAID_COHORT], len(roster.sizes)):
            rewards = self.rewards[roster.payoff_numbers[cohort]]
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
            rewards=lanes.flat(self.rewards[payoff])[:, seats],
            points=lanes.flat(self.points[payoff])[:, seats],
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


def new_neighborhoods(graph: Graph, sides: int, actions: int, payoffs: int) -> Neighborhoods:
    """Return the neighbourhoods of a match in which no round has been played."""
    blocks = lanes.blocks_for(graph.n)
    size = lanes.to_blocks(graph.degrees, np.int32)
    size += 1  # Idle lanes get a size of 1 too, so that nothing is divided by 0.
    return Neighborhoods(
        sides=sides,
        starts=graph.starts.values,
        neighbors=graph.targets.values,
        running_ones=np.zeros(1 + len(graph.targets) if actions == 2 else 0, np.int32),
        size=size,
        counts=lanes.zeros((actions, blocks), np.int32),
        players=lanes.to_blocks(lanes.flat(size), np.int32),
        draws=lanes.zeros((blocks,), np.float64),
        winners=lanes.zeros((payoffs, blocks), np.int32),
        rewards=lanes.zeros((payoffs, actions, blocks), np.float64),
        points=lanes.zeros((payoffs, actions, blocks), np.float64),
        rounds=np.zeros(1, np.int64),
        squared_offsets=lanes.zeros((blocks,), np.float64),
        earned=lanes.zeros((blocks,), np.float64),
    )
