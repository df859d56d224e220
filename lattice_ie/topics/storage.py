"""Nested tuples of arrays as the members of a bundle."""

import io
from collections.abc import Mapping
from types import UnionType
from typing import Any, TypeVar, get_args, get_type_hints

import numpy as np
from scipy.sparse import csr_array, issparse

_Tuple = TypeVar("_Tuple")


def members_of(value: Any, name: str) -> dict[str, bytes]:
    """A named tuple is a folder, and so is a sparse matrix. None is left out."""
    if isinstance(value, np.ndarray):
        np.save(file := io.BytesIO(), value, allow_pickle=False)
        return {f"{name}.npy": file.getvalue()}
    if issparse(value):
        parts = {
            "shape": np.array(value.shape),
            "sizes": np.diff(value.indptr).astype(np.int32),
            "columns": value.indices.astype(np.min_scalar_type(value.shape[1])),
            "values": value.data.astype(np.float16),
        }
    else:
        parts = {} if value is None else value._asdict()
    return {
        path: content
        for part, each in parts.items()
        for path, content in members_of(each, f"{name}/{part}").items()
    }


def tuple_from(kind: type[_Tuple], members: Mapping[str, bytes], name: str) -> _Tuple:
    return kind(*(_field(hint, members, f"{name}/{field}") for field, hint in get_type_hints(kind).items()))


def _field(hint: Any, members: Mapping[str, bytes], name: str) -> Any:
    if f"{name}.npy" in members:
        array = np.load(io.BytesIO(members[f"{name}.npy"]), allow_pickle=False)
        if array.dtype.kind not in "iuf" or not np.isfinite(array).all():
            raise ValueError(f"{name} is not all numbers")
        return array
    if f"{name}/shape.npy" in members:
        shape, sizes, columns, values = (
            _field(None, members, f"{name}/{part}") for part in ("shape", "sizes", "columns", "values")
        )
        if (sizes < 0).any() or sizes.sum() != len(values):
            raise ValueError(f"{name} does not agree")
        offsets = np.append(0, np.cumsum(sizes))
        matrix = csr_array((values.astype(np.float32), columns.astype(np.int32), offsets), tuple(shape))
        matrix.check_format(full_check=True)  # SciPy's products check no bounds.
        return matrix
    is_optional = isinstance(hint, UnionType)
    if any(path.startswith(f"{name}/") for path in members):
        return tuple_from(get_args(hint)[0] if is_optional else hint, members, name)
    if not is_optional:
        raise ValueError(f"it lacks {name}")
    return None
