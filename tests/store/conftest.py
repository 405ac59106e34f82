from support.history import stored

__all__ = ["stored"]
