"""A thin adapter from asv's commands to flopwatch's."""

lazy from flopwatch.asv_plugin.patches import install


def setup() -> None:
    """asv calls this when `".flopwatch.asv_plugin"` is among its plugins."""

    install()
