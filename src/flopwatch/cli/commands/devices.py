from flopwatch.cli.options import FormatOption
from flopwatch.report.document import Format, show
lazy from flopwatch.commands.bench import find_devices
lazy from flopwatch.core.machine import describe_machine
lazy from flopwatch.report.devices import devices_json, devices_report


def command(form: FormatOption = Format.TEXT) -> None:
    """Show the machine, its devices, and why the others are missing."""

    machine, devices = describe_machine(), find_devices()
    show(form, devices_report(machine, devices), devices_json(machine, devices))
