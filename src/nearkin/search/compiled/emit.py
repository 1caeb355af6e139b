"""A small vocabulary for writing vector code as LLVM IR, which LLVM fits to any processor."""

import inspect
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numba
from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic

Value = Any  # an llvmlite value
I8, I16, I32, I64 = (ir.IntType(bits) for bits in (8, 16, 32, 64))
F32, F64 = ir.FloatType(), ir.DoubleType()


class Memory:
    """A C-ordered array inside a kernel, addressed by flat index."""

    def __init__(self, emit: "Emitter", array_type: types.Array, value: Value) -> None:
        self._emit = emit
        self._array = emit.context.make_array(array_type)(emit.context, emit.builder, value)
        self.element = emit.context.get_data_type(array_type.dtype)
        self.element_bytes = emit.context.get_abi_sizeof(self.element)
        self.dtype = str(array_type.dtype)

    def address(self, index: Value) -> Value:
        """Unlike `pointer`, never checked against the bounds."""
        return self._emit.builder.bitcast(
            self._emit.builder.gep(self._array.data, [index]), I8.as_pointer()
        )

    def pointer(self, index: Value, kind: ir.Type) -> Value:
        context, builder = self._emit.context, self._emit.builder
        if context.enable_boundscheck:
            extra = context.get_abi_sizeof(kind) // self.element_bytes - 1
            for end in (index, builder.add(index, I64(extra))):
                cgutils.do_boundscheck(context, builder, end, self._array.nitems)
        return builder.bitcast(self.address(index), kind.as_pointer())

    def load(self, index: Value, kind: ir.Type | None = None) -> Value:
        kind = kind or self.element
        return self._emit.builder.load(self.pointer(index, kind), align=1)

    def load_lanes(self, index: Value, lanes: int, present: Value | None) -> Value:
        """A vector of elements. Lanes that are not `present` are zero, and touch no memory."""
        kind = ir.VectorType(self.element, lanes)
        if present is None:
            return self.load(index, kind)
        name = f"llvm.masked.load.v{lanes}{self.element.intrinsic_name}.p0"
        address = self.pointer(index, self.element)
        return self._emit.call(name, kind, address, I32(1), present, kind(None))

    def store(self, index: Value, value: Value) -> None:
        self._emit.builder.store(value, self.pointer(index, value.type), align=1)


class Emitter:
    def __init__(self, context: Any, builder: ir.IRBuilder) -> None:
        self.context = context
        self.builder = builder

    def call(self, name: str, result: ir.Type, *arguments: Value) -> Value:
        signature = ir.FunctionType(result, [argument.type for argument in arguments])
        function = cgutils.get_or_insert_function(self.builder.module, signature, name)
        return self.builder.call(function, arguments)

    def lanewise(self, name: str, *vectors: Value) -> Value:
        """An LLVM intrinsic whose result has the type of its arguments."""
        kind = vectors[0].type
        element = kind.element.intrinsic_name
        return self.call(f"llvm.{name}.v{kind.count}{element}", kind, *vectors)

    def larger(self, left: Value, right: Value) -> Value:
        """Unlike llvm.maxnum this ignores NaN, and so is one instruction."""
        return self.builder.select(self.builder.fcmp_ordered(">", left, right), left, right)

    def smaller(self, left: Value, right: Value) -> Value:
        return self.builder.select(self.builder.fcmp_ordered("<", left, right), left, right)

    def sum_each(self, vectors: Sequence[Value]) -> Value:
        """A vector of each one's sum, taken by folding it in halves. Give 2, 4 or 8 of them."""
        span = vectors[0].type.count
        while span > 1:
            # Two vectors at a time are folded into one; the last is folded on its own.
            pairs = list(zip(vectors[::2], vectors[1::2], strict=False)) or [(vectors[0],) * 2]
            lanes, span = vectors[0].type.count * min(len(vectors), 2), span // 2
            lows = [lane for lane in range(lanes) if lane % (2 * span) < span]
            highs = [lane + span for lane in lows]
            vectors = [
                self.builder.fadd(self.shuffle(*pair, lows), self.shuffle(*pair, highs))
                for pair in pairs
            ]
        return vectors[0]

    def sort(self, numbers: Value) -> Value:
        """A vector of 2ⁿ integers in rising order, by a bitonic network."""
        lanes = range(numbers.type.count)
        for bits in range(1, len(lanes).bit_length()):
            # Sorted runs are merged in pairs: first with one mirrored, then by halves.
            for flip in (2**bits - 1, *(2**bit for bit in reversed(range(bits - 1)))):
                partners = self.shuffle(numbers, numbers, [lane ^ flip for lane in lanes])
                low, high = (self.lanewise(end, numbers, partners) for end in ("smin", "smax"))
                picks = [lane + len(lanes) * (lane > lane ^ flip) for lane in lanes]
                numbers = self.shuffle(low, high, picks)
        return numbers

    def splat(self, scalar: Value, lanes: int) -> Value:
        blank = ir.Constant(ir.VectorType(scalar.type, lanes), ir.Undefined)
        return self.shuffle(self.builder.insert_element(blank, scalar, I32(0)), blank, [0] * lanes)

    def shuffle(self, left: Value, right: Value, picks: Sequence[int]) -> Value:
        return self.builder.shuffle_vector(left, right, ir.VectorType(I32, len(picks))(list(picks)))

    def view(self, vector: Value, element: ir.Type) -> Value:
        """The same bits as a vector of another element."""
        size = self.context.get_abi_sizeof
        lanes = vector.type.count * size(vector.type.element) // size(element)
        return self.builder.bitcast(vector, ir.VectorType(element, lanes))

    def bits(self, flags: Value) -> Value:
        """A vector of comparisons as a 64-bit mask."""
        return self.builder.zext(self.builder.bitcast(flags, ir.IntType(flags.type.count)), I64)

    def offset(self, base: Value, index: Value | int, stride: Value | int = 1) -> Value:
        """`base + index * stride`."""
        index, stride = (I64(n) if isinstance(n, int) else n for n in (index, stride))
        return self.builder.add(base, self.builder.mul(index, stride))

    def variable(self, value: Value) -> Value:
        """A slot to load and store, which LLVM turns into a register."""
        slot = cgutils.alloca_once(self.builder, value.type)
        self.builder.store(value, slot)
        return slot

    @contextmanager
    def loop(self, count: Value) -> Iterator[Value]:
        with cgutils.for_range(self.builder, count) as loop:
            yield loop.index

    def over_columns(
        self, width: Value, lanes: int, body: Callable[[Value, Value | None], None]
    ) -> None:
        """Emit `body(first_column, present)` for each vector of a row; only the last has a mask."""
        builder = self.builder
        with self.loop(builder.udiv(width, I64(lanes))) as number:
            body(builder.mul(number, I64(lanes)), None)
        left = builder.urem(width, I64(lanes))
        with builder.if_then(builder.icmp_unsigned("!=", left, I64(0))):
            numbers = ir.VectorType(I64, lanes)(list(range(lanes)))
            body(
                builder.sub(width, left), builder.icmp_signed("<", numbers, self.splat(left, lanes))
            )


def filled(element: ir.Type, lanes: int, value: float) -> Value:
    return ir.VectorType(element, lanes)([value] * lanes)


def emitted(result: types.Type) -> Callable[[Callable[..., Value]], Any]:
    """Make `function(emit, *arguments)` callable from kernels as `function(*arguments)`.

    Arrays arrive as `Memory`, integers as i64 and floats as double.
    """

    def decorate(function: Callable[..., Value]) -> Any:
        def generate(context: Any, builder: ir.IRBuilder, signature: Any, values: Any) -> Value:
            emit = Emitter(context, builder)
            arguments = [
                Memory(emit, kind, value) if isinstance(kind, types.Array) else value
                for kind, value in zip(signature.args, values, strict=True)
            ]
            made = function(emit, *arguments)
            return context.get_dummy_value() if made is None else made

        def type_call(_context: Any, *kinds: types.Type) -> Any:
            return result(*map(_widened, kinds)), generate

        # Numba reads the parameters' names from the typing function.
        type_call.__signature__ = inspect.signature(function)  # type: ignore[attr-defined]
        type_call.__name__ = function.__name__
        return intrinsic(type_call)

    return decorate


def _widened(kind: types.Type) -> types.Type:
    if isinstance(kind, types.Integer):
        return numba.int64
    return numba.float64 if isinstance(kind, types.Float) else kind
