"""What runs inside a benchmark process. It may import only the standard library, asv_runner,
NumPy and the devices' libraries.
"""
