"""From an array's shape and strides to a matrix or a batch of them."""

from typing import NamedTuple

from kiln._core import Buffer, Matrix, MatrixBatch, dtype_size
from kiln._errors import InvalidArgumentError

Matrices = Matrix | MatrixBatch


class Layout(NamedTuple):
    """Row-major matrices, measured in elements. `batch` is their number, or None for just one."""

    dtype: str
    batch: int | None
    rows: int
    columns: int
    ld: int
    stride: int

    @property
    def bytes(self) -> int:
        """From the first element to the last."""
        count = 1 if self.batch is None else self.batch
        if count * self.rows * self.columns == 0:
            return 0
        last = (count - 1) * self.stride + (self.rows - 1) * self.ld + self.columns
        return last * dtype_size(self.dtype)

    def view(self, buffer: Buffer) -> Matrices:
        shape = self.rows, self.columns, self.ld
        if self.batch is None:
            return Matrix(buffer, self.dtype, *shape)
        return MatrixBatch(buffer, self.dtype, self.batch, *shape, self.stride)


def layout_of(
    name: str, dtype: str, shape: tuple[int, ...], strides: tuple[int, ...] | None = None
) -> Layout:
    """Takes a vector, as one row, a matrix or a batch. With no strides it is densely packed."""
    if not 1 <= len(shape) <= 3:
        raise InvalidArgumentError(f"{name} has shape {shape}, but must have from 1 to 3 axes")
    count, rows, columns = (1, 1, *shape)[-3:]
    stride, ld, step = rows * columns, columns, 1
    if strides is not None and 0 not in shape:
        # Libraries put any number in the stride of an axis that has one element.
        given = (0, 0, *strides)[-3:]
        step = given[2] if columns > 1 else step
        ld = given[1] if rows > 1 else max(given[1], ld)
        stride = given[0] if count > 1 else rows * ld
    if step != 1 or ld < columns or stride < 0:
        raise InvalidArgumentError(
            f"{name} has shape {shape} and strides {strides}, in elements, but must be row-major: "
            "a row's elements adjacent, and the rows in order and apart. Use a contiguous array"
        )
    return Layout(dtype, count if len(shape) == 3 else None, rows, columns, ld, stride)
