"""The processor that numba compiles for. Importing this imports numba."""

import platform

import llvmlite.binding as llvm
import numba

NAME = numba.config.CPU_NAME or llvm.get_host_cpu_name()
_IS_ARM = platform.machine().lower() in ("aarch64", "arm64")
FEATURES = numba.config.CPU_FEATURES
if FEATURES is None:
    FEATURES = "" if _IS_ARM else llvm.get_host_cpu_features().flatten()


def has_feature(name: str) -> bool:
    """Whether compiled code may use ``fma``, or an extension of AVX such as ``avx512f``."""
    if _IS_ARM:
        return name == "fma"
    return bool(numba.config.ENABLE_AVX) and f"+{name}" in FEATURES.split(",")
