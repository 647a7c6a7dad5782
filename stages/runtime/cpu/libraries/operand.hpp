#pragma once

#include <library_types.h>
#include "stages/runtime/cpu/scheduler/work.hpp"

namespace stages::cpu {

// The matrices and vectors that BLAS routines are given.

// A pointer, and the type of the numbers there.
struct Numbers {
  u64 address = 0;
  cudaDataType type = CUDA_R_32F;

  Numbers() = default;
  Numbers(const void* pointer, cudaDataType of) : address(address_of(pointer)), type(of) {}
  Numbers(const f32* pointer) : Numbers(pointer, CUDA_R_32F) {}
  Numbers(const f64* pointer) : Numbers(pointer, CUDA_R_64F) {}
  Numbers(const s32* pointer) : Numbers(pointer, CUDA_R_32I) {}
};

int bytes_of(cudaDataType type);  // throws Unsupported for complex numbers and rare types
f64 load_number(const std::byte* from, cudaDataType type);
void store_number(std::byte* to, cudaDataType type, f64 value);

// The entries of a matrix, by row and column.
using Entries = std::function<f64(s64, s64)>;

struct View;

struct Operand {
  std::string_view name;
  Numbers first;  // at row 0 and column 0
  s64 rows = 0;
  s64 columns = 0;
  s64 row_step = 1;  // these two count elements
  s64 column_step = 0;
  bool used_in_part = false;  // see Region

  // Its columns are contiguous.
  static Operand matrix(std::string_view name, Numbers numbers, s64 rows, s64 columns,
                        s64 leading_dimension);
  // One column. With a negative increment it starts at the far end.
  static Operand vector(std::string_view name, Numbers numbers, s64 count, s64 increment);

  Operand transposed() const {
    return {name, first, columns, rows, column_step, row_step, used_in_part};
  }
  Operand moved(s64 elements) const;
  Operand in_part() const { return {name, first, rows, columns, row_step, column_step, true}; }

  View read(CheckedMemory& memory) const;
  View write(CheckedMemory& memory) const;
  View update(CheckedMemory& memory) const;  // both
};

// An operand whose memory has been checked.
struct View {
  std::byte* first = nullptr;
  cudaDataType type{};
  s64 row_bytes = 0;
  s64 column_bytes = 0;

  f64 operator()(s64 row, s64 column = 0) const {
    return load_number(first + row * row_bytes + column * column_bytes, type);
  }
  void set(s64 row, s64 column, f64 value) const {
    store_number(first + row * row_bytes + column * column_bytes, type, value);
  }
};

// A factor such as alpha. One in host memory is read at the call, and one in device memory when the
// routine runs.
struct Scalar {
  std::optional<f64> known;
  Operand place;

  static Scalar at(std::string_view name, Numbers numbers, bool on_device);
  f64 value(CheckedMemory& memory) const { return known ? *known : place.read(memory)(0); }
};

// The triangle of a square matrix that a routine uses.
enum class Part { Whole, Lower, Upper };
constexpr bool is_in(Part part, s64 row, s64 column) {
  return part == Part::Whole || (part == Part::Lower ? row >= column : row <= column);
}

// result = alpha * terms + beta * result. As BLAS promises, what is multiplied by 0 is not read.
void accumulate(CheckedMemory& memory, const Operand& result, const Scalar& alpha,
                const std::function<Entries()>& terms, const Scalar& beta, Part part = Part::Whole);

}  // namespace stages::cpu
