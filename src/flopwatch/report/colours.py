"""One colour for each device, the same in every plot and on the site."""

import zlib

# Mid tones, which read on both white and black, and stay apart for red-green colour blindness.
_DEVICES = {
    "numpy": "#3b82d6",
    "torch-cpu": "#e69f00",
    "torch-cuda": "#d5501e",
    "torch-mps": "#8a8a8a",
    "cupy": "#56b4e9",
    "opencl": "#009e73",
    "vulkan": "#c45fb0",
}
_OTHERS = ("#8c6bd1", "#a6761d", "#7fa82b", "#e0607e", "#2aa5ad")


def device_colour(name: str) -> str:
    return _DEVICES.get(name) or _OTHERS[zlib.crc32(name.encode()) % len(_OTHERS)]
