from support.fleet import fleet

__all__ = ["fleet"]
