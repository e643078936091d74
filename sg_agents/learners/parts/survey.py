"""Exploration that heads for whatever has been tried least, however many steps away.

A survey rests on states and joint actions alone, never on rewards. Players who see the same steps therefore make the
same plan, and can reach together what none could reach alone, though they share nothing. Among other players it is
still a search over one's own actions.

Each state lists its *options*: every joint action, and some turns of practice, on which all play their own responses.
An option's *appeal* is 1 / (its tries + 1), or the discounted appeal of where it leads if that is more.
"""

import math

import numpy as np

from sg_agents.agent import Seat
from sg_agents.learners.learner import compiled
from sg_agents.learners.parts.beliefs import Beliefs
from sg_agents.learners.parts.constants import NEARNESS, PRACTICE
from sg_agents.learners.parts.model import END
from sg_core.arrays import Bools
from sg_core.classes import native
from sg_core.records import records

RESPOND = -1  # in place of an action


@compiled
class Survey:
    def __init__(self, seat: Seat) -> None:
        # Until its options are listed, a state has seen `visits` steps, and has had `asked` actions chosen.
        # Its `depth` counts the states on the shortest known way there from a start; 0 if there is none.
        counts = dict.fromkeys(("listed", "current", "asked", "visits", "depth"), np.uint32)
        self.states = records(seat.num_states + 1, appeal=np.float32, **counts)
        self.states["appeal"][:END] = 1.0
        width = math.ceil(math.prod(seat.action_counts) * (1 + PRACTICE))
        self.options = records(seat.num_states * width, appeal=np.float32, tries=np.float32, action=np.int32)
        self.width, self.discount = width, 0.5

    def fathom(self, state: int, outcome: int, is_first_visit: bool) -> None:
        """Keep the depths. A state that play is in without having been led there is a start."""
        here, there = self.states[state], self.states[outcome]
        if here.depth == 0 and is_first_visit:
            here.depth = 1
        if here.depth and (there.depth == 0 or there.depth > here.depth):
            there.depth = here.depth + 1

    def widen(self) -> None:
        """Look as far ahead as the game is deep, and no further: the appeal of a loop fades only by the discount."""
        depth = max(int(self.states["depth"].max()), 1)
        self.discount = depth / (depth + NEARNESS)

    def grown(self, states_before: int) -> None:
        self.states["appeal"][states_before:END] = 1.0

    def is_sound(self) -> bool:
        listed = self.states["listed"]
        fits = self.width * (len(listed) - 1) == len(self.options) and listed.max() <= self.width
        return bool(fits and (self.states["current"] < np.maximum(listed, 1)).all())

    def is_new(self, state: int) -> bool:
        return self.states[state].listed == 0

    def choose(self, state: int, legal: Bools) -> int:
        """The learner's part of the state's current option. In a new state it shows each legal action in turn."""
        here = self.states[state]
        if here.listed:
            return self.options[np.uint64(state * self.width + here.current)].action
        here.asked += 1
        return self._legal_action(state, legal, int(np.int64(here.asked)) - 1)

    def note_new(self, state: int, beliefs: Beliefs, legal: Bools) -> None:
        """Count a step in a new state, and list its options once everyone has had time to show every action."""
        self.states[state].visits += 1
        if self.states[state].visits >= beliefs.weights.shape[2]:
            self._list_options(state, beliefs, legal)

    def note(self, state: int, outcome: int) -> None:
        """Rate the option just tried, and move on to one that is nearly the most appealing."""
        here, first = self.states[state], np.uint64(state * self.width)
        option = self.options[first + here.current]
        option.tries += 1
        # Numba would widen these by itself, but NumPy would not, and uncompiled play must be the same.
        lure, need = self.discount * np.float64(self.states[outcome].appeal), 1 / (np.float64(option.tries) + 1)
        option.appeal = max(need, lure if option.tries == 1 else (option.appeal + lure) / 2)
        here.appeal = max(here.appeal, option.appeal)
        # Going on from the current option spares most searches. The bar is above what a mere loop could reach.
        bar = np.float64(here.appeal) * (1 + self.discount) / 2
        place, best, most = np.uint64(here.current), here.current, 0.0
        for _ in range(here.listed):
            appeal = self.options[first + place].appeal
            if appeal >= bar:
                here.current = place
                return
            if appeal > most:
                best, most = place, appeal
            place = place + np.uint64(1) if place + np.uint64(1) < here.listed else np.uint64(0)
        here.current, here.appeal = best, most

    @native
    def _list_options(self, state: int, beliefs: Beliefs, legal: Bools) -> None:
        joint, stride = 1, 1
        for player in range(len(beliefs.action_counts) - 1, -1, -1):
            shown, stride = 0, joint if player == beliefs.own else stride
            for action in range(beliefs.action_counts[player]):
                shown += beliefs.weights[state, player, action] > 0
            joint *= max(shown, 1)
        listed = min(math.ceil(joint * (1 + PRACTICE)), self.width)
        for place in range(listed):
            option = self.options[state * self.width + place]
            option.appeal = 1.0
            option.action = self._legal_action(state, legal, place // stride) if place < joint else RESPOND
        self.states[state].listed = listed

    @native
    def _legal_action(self, state: int, legal: Bools, rank: int) -> int:
        """The legal action of this rank, going round as often as it takes."""
        count = 0
        for action in range(legal.shape[1]):
            count += legal[state, action]
        rank %= max(count, 1)
        for action in range(legal.shape[1]):
            rank -= legal[state, action]
            if rank < 0:
                return action
        return 0
