"""Numbering an environment's states as they are met."""

import io
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from sg_agents.agent import AgentError
from sg_agents.outside.keys import Form, integer_key, observation_key, value_key
from sg_core.arrays import Bools


class States:
    """A state is an observation with its mask, so an observation that comes with another mask is another state.

    Args:
        form: how to read observations; None with `state_of`.
        state_of: the user's function from an observation to what tells states apart.
        limit: the most states that may be met.
        direct: whether the observations, which are then integers, are their own numbers.
    """

    def __init__(self, form: Form | None, state_of: Callable[[Any], Any] | None, limit: int, direct: bool) -> None:
        self.form: Any = form
        self.state_of, self.limit, self.direct = state_of, limit, direct
        self.masks: list[bytes | None] = [None] * (form[2] if form and direct else 0)  # None until it is acted in
        self.by_key: dict[bytes, int] = {}  # the first state with each observation
        self.by_mask: dict[tuple[int, bytes], int] = {}  # the others, by that first state and their own mask

    def find(self, observation: Any, mask: bytes | None, add: bool) -> int:
        """The state's number; -1 if it is new and not to be added. Without a mask, the first with this observation."""
        given = observation if self.state_of is None else self.state_of(observation)
        try:
            if self.direct:
                state = integer_key(self.form, given)
            else:
                key = observation_key(self.form, given) if self.state_of is None else value_key(given)
                state = self.by_key.get(key, -1)
        except (TypeError, ValueError, LookupError) as error:
            raise AgentError(f"Cannot read the observation {observation!r}: {error}.") from error
        if state < 0:
            if add:
                state = self.by_key[key] = self._add()
        elif mask is not None and (known := self.masks[state]) is not None and mask != known:
            first, state = state, self.by_mask.get((state, mask), -1)
            if state < 0 and add:
                state = self.by_mask[first, mask] = self._add()
        return state

    def after(self, state: int, action: int) -> int:
        """A state that is never observed, in which the agent has made its move and waits for the reply."""
        if (key := b"after %d %d".ljust(40) % (state, action)) not in self.by_key:  # longer than any observation's key
            self.by_key[key] = self._add()
        return self.by_key[key]

    def arrays(self, actions: int) -> dict[str, Any]:
        """For a file. The masks of the states acted in are the seat's."""
        return {
            "acted": np.array([mask is not None for mask in self.masks], bool),
            "keys": np.frombuffer(b"".join(self.by_key), np.uint8),
            "key_rows": np.array([(len(key), state) for key, state in self.by_key.items()], np.int64).reshape(-1, 2),
            "masks": np.frombuffer(b"".join(mask for _, mask in self.by_mask), bool).reshape(-1, actions),
            "mask_rows": np.array([(first, state) for (first, _), state in self.by_mask.items()], np.int64).reshape(
                -1, 2
            ),
        }

    def restore(self, arrays: Mapping[str, Any], legal: Bools) -> None:
        self.masks = [legal[state].tobytes() if acted else None for state, acted in enumerate(arrays["acted"].tolist())]
        keys = io.BytesIO(arrays["keys"].tobytes())
        self.by_key = {keys.read(length): state for length, state in arrays["key_rows"].tolist()}
        variants = zip(arrays["mask_rows"].tolist(), arrays["masks"], strict=True)
        self.by_mask = {(first, mask.tobytes()): state for (first, state), mask in variants}

    def _add(self) -> int:
        if len(self.masks) >= self.limit:
            raise AgentError(
                f"The agent has met more than {self.limit:,} states, its limit. Give for_env a larger max_states, or a "
                "state_of that merges observations."
            )
        self.masks.append(None)
        return len(self.masks) - 1
