"""The only code that knows asv's internals. Workers import this package too, so it is empty."""


def setup() -> None:
    """asv calls this when `".flopwatch.asv_plugin"` is among its plugins."""
    from flopwatch.asv_plugin.hooks import install

    install()
