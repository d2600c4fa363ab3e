"""Array annotations. mypy reads the first half of each; `kernel` builds Numba's signature from the second."""

from typing import Annotated

import numpy as np
from numpy.typing import NDArray

Floats = Annotated[NDArray[np.float64], "float64", 1]
Floats2 = Annotated[NDArray[np.float64], "float64", 2]
Floats3 = Annotated[NDArray[np.float64], "float64", 3]
Floats4 = Annotated[NDArray[np.float64], "float64", 4]
Ints = Annotated[NDArray[np.int64], "int64", 1]
Ints2 = Annotated[NDArray[np.int64], "int64", 2]
Indices = Annotated[NDArray[np.int32], "int32", 1]
Indices2 = Annotated[NDArray[np.int32], "int32", 2]
Flags = Annotated[NDArray[np.bool_], "boolean", 1]
# One 0xAARRGGBB word a pixel, which Qt shows without conversion.
Image = Annotated[NDArray[np.uint32], "uint32", 2]
Bytes = Annotated[NDArray[np.uint8], "uint8", 1]
Bytes2 = Annotated[NDArray[np.uint8], "uint8", 2]
Bytes3 = Annotated[NDArray[np.uint8], "uint8", 3]
Bytes4 = Annotated[NDArray[np.uint8], "uint8", 4]
Words = Annotated[NDArray[np.uint16], "uint16", 1]
Words2 = Annotated[NDArray[np.uint16], "uint16", 2]
