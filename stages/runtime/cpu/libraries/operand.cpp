#include "stages/runtime/cpu/libraries/operand.hpp"
#include <cmath>
#include <cstring>
#include "stages/runtime/cpu/base/half.hpp"
#include "stages/runtime/cpu/cudart/call.hpp"

namespace stages::cpu {

namespace {

template <class T>
T number_at(const std::byte* from) {
  T value;
  std::memcpy(&value, from, sizeof value);
  return value;
}

void put_number(std::byte* to, auto value) { std::memcpy(to, &value, sizeof value); }

Region region_of(const Operand& operand) {
  const u64 bytes = bytes_of(operand.first.type);
  Region region{.name = operand.name, .alignment = bytes, .used_in_part = operand.used_in_part};
  if (operand.rows <= 0 || operand.columns <= 0) return region;
  const Operand by_columns =
      operand.row_step != 1 && operand.column_step == 1 ? operand.transposed() : operand;
  if (by_columns.row_step == 1) {
    region.address = operand.first.address;
    region.width = by_columns.rows * bytes;
    region.lines = by_columns.columns;
    region.pitch = by_columns.column_step * bytes;
  } else {  // a vector with gaps
    const auto [count, step] = operand.columns == 1
                                   ? std::pair(operand.rows, operand.row_step)
                                   : std::pair(operand.columns, operand.column_step);
    region.address = operand.moved(std::min<s64>((count - 1) * step, 0)).first.address;
    region.width = bytes;
    region.lines = step == 0 ? 1 : count;
    region.pitch = std::abs(step) * bytes;
  }
  return region;
}

View view_of(const Operand& operand, const Region& region, const std::byte* start) {
  if (start == nullptr) return {};
  const s64 bytes = bytes_of(operand.first.type);
  return {const_cast<std::byte*>(start) + (operand.first.address - region.address),
          operand.first.type, operand.row_step * bytes, operand.column_step * bytes};
}

}  // namespace

int bytes_of(cudaDataType type) {
  switch (type) {
    case CUDA_R_8I:
      return 1;
    case CUDA_R_16F:
    case CUDA_R_16BF:
      return 2;
    case CUDA_R_32F:
    case CUDA_R_32I:
      return 4;
    case CUDA_R_64F:
      return 8;
    default:
      refuse("complex numbers and 8-bit floats in cuBLAS");
  }
}

f64 load_number(const std::byte* from, cudaDataType type) {
  switch (type) {
    case CUDA_R_32F:
      return number_at<f32>(from);
    case CUDA_R_16F:
      return widen(number_at<F16>(from));
    case CUDA_R_16BF:
      return widen(number_at<BF16>(from));
    case CUDA_R_8I:
      return number_at<s8>(from);
    case CUDA_R_32I:
      return number_at<s32>(from);
    default:
      return number_at<f64>(from);
  }
}

void store_number(std::byte* to, cudaDataType type, f64 value) {
  switch (type) {
    case CUDA_R_32F:
      return put_number(to, static_cast<f32>(value));
    case CUDA_R_16F:
      return put_number(to, narrow<F16>(value));
    case CUDA_R_16BF:
      return put_number(to, narrow<BF16>(value));
    case CUDA_R_8I:
      return put_number(to, static_cast<s8>(std::clamp(std::rint(value), -128.0, 127.0)));
    case CUDA_R_32I:
      return put_number(to, static_cast<s32>(std::llrint(value)));
    default:
      return put_number(to, value);
  }
}

Operand Operand::matrix(std::string_view name, Numbers numbers, s64 rows, s64 columns,
                        s64 leading_dimension) {
  return {name, numbers, rows, columns, 1, leading_dimension};
}

Operand Operand::vector(std::string_view name, Numbers numbers, s64 count, s64 increment) {
  return Operand{name, numbers, count, 1, increment, 0}.moved(
      increment < 0 && count > 0 ? (1 - count) * increment : 0);
}

Operand Operand::moved(s64 elements) const {
  Operand other = *this;
  other.first.address += elements * bytes_of(first.type);
  return other;
}

View Operand::read(CheckedMemory& memory) const {
  const Region region = region_of(*this);
  return view_of(*this, region, memory.read(region));
}

View Operand::write(CheckedMemory& memory) const {
  const Region region = region_of(*this);
  return view_of(*this, region, memory.write(region));
}

View Operand::update(CheckedMemory& memory) const {
  read(memory);
  return write(memory);
}

Scalar Scalar::at(std::string_view name, Numbers numbers, bool on_device) {
  if (numbers.address == 0)
    fail(cudaErrorInvalidValue, "{} is a null pointer. Pass the address of a variable.", name);
  if (on_device) return {std::nullopt, Operand::vector(name, numbers, 1, 1)};
  return {load_number(static_cast<const std::byte*>(pointer_to(numbers.address)), numbers.type)};
}

void accumulate(CheckedMemory& memory, const Operand& result, const Scalar& alpha,
                const std::function<Entries()>& terms, const Scalar& beta, Part part) {
  if (result.rows <= 0 || result.columns <= 0) return;
  const f64 factor = alpha.value(memory);
  const f64 kept = beta.value(memory);
  const Entries added = factor != 0 ? terms() : Entries();
  // The other triangle is not touched, so another stream may use it.
  const s64 pieces = part == Part::Whole ? 1 : result.columns;
  for (s64 piece = 0; piece < pieces; ++piece) {
    const s64 top = part == Part::Lower ? piece : 0;
    Operand changed = result.moved(top * result.row_step + piece * result.column_step);
    changed.rows = part == Part::Upper ? piece + 1 : result.rows - top;
    changed.columns = result.columns / pieces;
    const View view = kept != 0 ? changed.update(memory) : changed.write(memory);
    for (s64 j = 0; j < changed.columns; ++j) {
      for (s64 i = 0; i < changed.rows; ++i)
        view.set(
            i, j,
            (added ? factor * added(top + i, piece + j) : 0) + (kept != 0 ? kept * view(i, j) : 0));
    }
  }
}

}  // namespace stages::cpu
