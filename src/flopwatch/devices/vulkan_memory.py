"""The size of a GPU's own memory, from Vulkan's loader. wgpu does not tell it."""

import ctypes
from ctypes import Structure, byref, c_uint32, c_uint64, c_void_p

_INSTANCE_CREATE_INFO = 1
_DEVICE_LOCAL = 1


class _Heap(Structure):
    _fields_ = (("size", c_uint64), ("flags", c_uint32))


class _MemoryProperties(Structure):
    _fields_ = (
        ("type_count", c_uint32),
        ("types", c_uint32 * 2 * 32),
        ("heap_count", c_uint32),
        ("heaps", _Heap * 16),
    )


def heap_size(vendor_id: int, device_id: int) -> int | None:
    """Return the bytes in the largest heap on the device. Of several such devices, the least."""
    try:
        vulkan = ctypes.CDLL("libvulkan.so.1")
    except OSError:  # macOS has no such file.
        return None
    instance = c_void_p()
    # A VkInstanceCreateInfo with nothing but its type.
    if vulkan.vkCreateInstance((c_uint32 * 16)(_INSTANCE_CREATE_INFO), None, byref(instance)):
        return None
    count, sizes = c_uint32(), []
    vulkan.vkEnumeratePhysicalDevices(instance, byref(count), None)
    devices = (c_void_p * count.value)()
    vulkan.vkEnumeratePhysicalDevices(instance, byref(count), devices)
    for device in map(c_void_p, devices[: count.value]):
        properties, memory = (c_uint32 * 256)(), _MemoryProperties()
        vulkan.vkGetPhysicalDeviceProperties(device, properties)
        if properties[2:4] == [vendor_id, device_id]:
            vulkan.vkGetPhysicalDeviceMemoryProperties(device, byref(memory))
            heaps = memory.heaps[: memory.heap_count]
            sizes.append(max(heap.size for heap in heaps if heap.flags & _DEVICE_LOCAL))
    vulkan.vkDestroyInstance(instance, None)
    return min(sizes, default=None)
