"""Works out what the next state is worth to a Q-learner, from its better and worse value there."""

from typing import NamedTuple, TypeAlias

from minority_env import compiled, lanes


@compiled(cache=True)
class Greedy(NamedTuple):
    """The state is worth its better value."""

    def worth(self, strip: int, better: lanes.Block, worse: lanes.Block) -> lanes.Block:
        return better


@compiled(cache=True)
class EpsilonAverage(NamedTuple):
    """The state is worth the mean of its values, as an epsilon-greedy agent would pick them."""

    epsilon: lanes.Setting

    def worth(self, strip: int, better: lanes.Block, worse: lanes.Block) -> lanes.Block:
        epsilon = lanes.at(lanes.strips(self.epsilon), strip)
        return better + (worse - better) * epsilon * 0.5  # Half of those who explore deviate.


@compiled(cache=True)
class SoftmaxAverage(NamedTuple):
    """The state is worth the mean of its values, as a softmax agent would pick them."""

    inverse_temperature: lanes.Setting

    def worth(self, strip: int, better: lanes.Block, worse: lanes.Block) -> lanes.Block:
        shortfall = worse - better
        weight = lanes.decay(shortfall * lanes.at(lanes.strips(self.inverse_temperature), strip))
        return better + shortfall * weight / (weight + 1.0)


Target: TypeAlias = Greedy | EpsilonAverage | SoftmaxAverage
