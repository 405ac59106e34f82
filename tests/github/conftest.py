from support.github import github
from support.history import stored

__all__ = ["github", "stored"]
from support.fleet import fleet as fleet
