"""Other libraries' games as ours. None of those libraries is imported until one of its games is given."""
