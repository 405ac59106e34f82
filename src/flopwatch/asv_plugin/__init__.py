"""A thin adapter from asv's commands to flopwatch's."""


def setup() -> None:
    """asv calls this when `".flopwatch.asv_plugin"` is among its plugins."""
    from flopwatch.asv_plugin.patches import install

    install()
