"""From whatever files people have to velocity as (y, z, x) arrays.

A format turns a file into `Contents`, which are named arrays. A `Description`, from the user or
from a known layout, says what they mean. A `Recording` is the two together.
"""
