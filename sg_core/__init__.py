"""What games and learners both need, so that learners can use it without importing any game. Not a public API."""

__version__ = "0.2.0"
