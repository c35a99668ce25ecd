"""A few operations that kernels need and numba lacks, written with its API for extensions.

They let one kernel call another by its address, and let threads signal to each other without
Python. `steps` and `team` are built on them. The rest make the scans' sums and maxima quicker.
"""

from itertools import product
from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import cgutils, types
from numba.core.typing.templates import AttributeTemplate
from numba.extending import (
    infer_getattr,
    intrinsic,
    lower_getattr_generic,
    models,
    overload,
    register_model,
)

from dtengine.runtime.compiled import Array, IndexArray, helper

WORD = ir.IntType(64)
INLINED = {"forceinline": True, "_nrt": False}


class TupleAddress(types.Type):
    """numba's type for the address of a named tuple. Compiled code reads its fields as usual.

    numba would otherwise pass every field of every array in the tuple to each function.
    """

    def __init__(self, contents: Any) -> None:
        self.contents = contents
        super().__init__(f"TupleAddress({contents})")

    @property
    def key(self) -> Any:
        return self.contents


register_model(TupleAddress)(models.OpaqueModel)


@infer_getattr
class _FieldTypes(AttributeTemplate):
    key = TupleAddress

    def generic_resolve(self, address: TupleAddress, name: str) -> Any:
        return dict(zip(address.contents.fields, address.contents, strict=True)).get(name)


@lower_getattr_generic(TupleAddress)
def _load_field(context: Any, builder: Any, address: TupleAddress, value: Any, name: str) -> Any:
    whole = builder.bitcast(value, context.get_value_type(address.contents).as_pointer())
    return builder.load(
        cgutils.gep_inbounds(builder, whole, 0, address.contents.fields.index(name))
    )


@intrinsic
def address_of(_typing: Any, value: Any) -> Any:
    """The address of a copy of a named tuple, which lasts until the calling function returns."""

    def generate(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        return builder.ptrtoint(cgutils.alloca_once_value(builder, arguments[0]), WORD)

    return types.int64(value), generate


@intrinsic
def _call(_typing: Any, function: Any, arguments: Any) -> Any:
    def generate(_context: Any, builder: Any, signature: Any, values: Any) -> Any:
        words = cgutils.unpack_tuple(builder, values[1], len(signature.args[1]))
        kind = ir.FunctionType(WORD, [WORD] * len(words))
        return builder.call(builder.inttoptr(values[0], kind.as_pointer()), words)

    return types.int64(function, arguments), generate


@helper
def call(function: int, arguments: tuple[int, ...]) -> int:
    """Call the C function at an address. Its arguments and its result are 64 bits wide."""
    return _call(function, arguments)


def _element(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    """The address of an array's element, where they are the first two arguments."""
    kind = signature.args[0]
    array = context.make_array(kind)(context, builder, arguments[0])
    is_checked = context.enable_boundscheck
    return cgutils.get_item_pointer(
        context, builder, kind, array, [arguments[1]], False, is_checked
    )


@intrinsic
def _read(_typing: Any, flags: Any, index: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        flag = _element(context, builder, signature, arguments)
        return builder.load_atomic(flag, "acquire", 8, typ=WORD)

    return types.int64(flags, types.intp), generate


@intrinsic
def _swap(_typing: Any, flags: Any, index: Any, old: Any, new: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        flag = _element(context, builder, signature, arguments)
        return builder.extract_value(builder.cmpxchg(flag, *arguments[2:], "acq_rel", "acquire"), 1)

    return types.boolean(flags, types.intp, types.int64, types.int64), generate


def read_flag(flags: IndexArray, index: int) -> int:
    """Read an int64 that other threads change. What they wrote before that is visible too."""
    return int(flags[index])


@overload(read_flag, strict=False, jit_options=INLINED)
def _compile_read_flag(flags: Any, index: Any) -> Any:
    return lambda flags, index: _read(flags, index)


def change_flag(flags: IndexArray, index: int, old: int, new: int) -> bool:
    """Set an int64 to `new` if it is `old`. Returns whether it was.

    If several threads try at once, only one succeeds. That holds only in compiled code.
    """
    if is_old := bool(flags[index] == old):
        flags[index] = new
    return is_old


@overload(change_flag, strict=False, jit_options=INLINED)
def _compile_change_flag(flags: Any, index: Any, old: Any, new: Any) -> Any:
    return lambda flags, index, old, new: _swap(flags, index, old, new)


@intrinsic
def _plus(_typing: Any, one: Any, other: Any) -> Any:
    def generate(_context: Any, builder: Any, _signature: Any, numbers: Any) -> Any:
        pairs = [ir.Constant(ir.VectorType(ir.DoubleType(), 2), None)] * 2
        for index, half in product(range(2), repeat=2):
            part = builder.extract_value(numbers[index], half)
            pairs[index] = builder.insert_element(pairs[index], part, WORD(half))
        total, result = builder.fadd(*pairs), numbers[0]
        for half in range(2):
            result = builder.insert_value(result, builder.extract_element(total, WORD(half)), half)
        return result

    return types.complex128(types.complex128, types.complex128), generate


def plus(one: complex, other: complex) -> complex:
    """Compiled, both parts are added by one instruction, where numba would use two."""
    return one + other


@overload(plus, strict=False, jit_options=INLINED)
def _compile_plus(one: Any, other: Any) -> Any:
    return lambda one, other: _plus(one, other)


def add_complex(sums: Array, index: int, amount: complex) -> None:
    """Requires an index that is not negative."""
    sums[index] += amount


@overload(add_complex, strict=False, jit_options=INLINED)
def _compile_add_complex(sums: Any, index: Any, amount: Any) -> Any:
    def add(sums: Any, index: Any, amount: Any) -> None:
        sums[np.uint64(index)] = _plus(sums[np.uint64(index)], amount)

    return add


def as_ordered(score: float) -> Any:
    """Something that sorts as the scores do where they are not negative, and lower where they are.

    Compiled, it is the float's bits, since the compiler takes only integers' maxima in bulk.
    """
    return score


@overload(as_ordered, strict=False, jit_options=INLINED)
def _compile_as_ordered(score: Any) -> Any:
    return lambda score: np.float64(score).view(np.int64)


def from_ordered(ordered: Any) -> float:
    return float(ordered)


@overload(from_ordered, strict=False, jit_options=INLINED)
def _compile_from_ordered(ordered: Any) -> Any:
    return lambda ordered: np.int64(ordered).view(np.float64)
