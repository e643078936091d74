"""The built-in learners. Listing one here enrols it in specs, `sgplay agents`, the compiled loop and the tests."""

from typing import Any

from sg_agents.learners.decentralized_q import DecentralizedQ
from sg_agents.learners.fixed import Fixed, Random
from sg_agents.learners.friend_q import FriendQ
from sg_agents.learners.jal import Jal
from sg_agents.learners.learner import Learner
from sg_agents.learners.mfp import Mfp
from sg_agents.learners.mfp_blind import MfpBlind
from sg_agents.learners.mfp_paper import MfpPaper
from sg_agents.learners.minimax_q import MinimaxQ
from sg_agents.learners.npg import Npg
from sg_agents.learners.q import Q
from sg_agents.learners.regret_matching import RegretMatching
from sg_agents.learners.sfp import Sfp
from sg_agents.learners.wolf_phc import WolfPhc

_FICTITIOUS_PLAYERS = Mfp, MfpBlind, MfpPaper, Sfp
_BASELINES = Q, WolfPhc, DecentralizedQ, MinimaxQ, FriendQ, Jal, Npg, RegretMatching
LEARNERS: dict[str, Any] = {learner.name: learner for learner in (*_FICTITIOUS_PLAYERS, *_BASELINES, Random, Fixed)}
