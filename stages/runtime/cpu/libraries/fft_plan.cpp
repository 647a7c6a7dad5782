#include "stages/runtime/cpu/libraries/fft_plan.hpp"
#include "stages/runtime/cpu/libraries/fourier.hpp"
#include "stages/runtime/cpu/libraries/operand.hpp"

namespace stages::cpu {

namespace {

// The input or the output, as rows along the last axis.
class FftSide {
 public:
  FftSide(const FftPlan& plan, bool is_input, u64 address, bool in_place)
      : plan_(plan),
        name_(is_input ? "idata" : "odata"),
        address_(address),
        type_((plan.type & 0x40) != 0 ? CUDA_R_64F : CUDA_R_32F),
        is_real_(is_input ? plan.from_real() : plan.to_real()),
        layout_(is_input ? plan.input : plan.output) {
    // The spectrum of a real signal is symmetric, so only half of it is stored.
    const s64 half = plan.sizes.back() / 2 + 1;
    length = !is_real_ && (plan.from_real() || plan.to_real()) ? half : plan.sizes.back();
    if (!layout_.embedding.empty()) return;
    layout_ = {plan.sizes};
    layout_.embedding.back() = is_real_ && in_place ? 2 * half : length;
    layout_.distance = std::ranges::fold_left(layout_.embedding, s64{1}, std::multiplies());
  }

  // Rows count through the whole batch.
  void read(s64 row, Complex* to, CheckedMemory& memory) const {
    const View view = operand(row).read(memory);
    for (s64 i = 0; i < length; ++i) to[i] = {view(0, i), is_real_ ? 0 : view(1, i)};
  }

  void write(s64 row, const Complex* from, CheckedMemory& memory) const {
    const View view = operand(row).write(memory);
    for (s64 i = 0; i < length; ++i) {
      view.set(0, i, from[i].real());
      if (!is_real_) view.set(1, i, from[i].imag());
    }
  }

  s64 length;

 private:
  // A matrix with a column for each element.
  Operand operand(s64 row) const {
    s64 offset = 0;
    s64 step = layout_.stride;
    for (std::size_t axis = plan_.sizes.size() - 1; axis > 0; --axis) {
      step *= layout_.embedding[axis];
      offset += row % plan_.sizes[axis - 1] * step;
      row /= plan_.sizes[axis - 1];
    }
    const s64 parts = is_real_ ? 1 : 2;
    return Operand::matrix(name_, {pointer_to(address_), type_}, parts, length,
                           parts * layout_.stride)
        .moved(parts * (offset + row * layout_.distance));
  }

  const FftPlan& plan_;
  std::string_view name_;
  u64 address_;
  cudaDataType type_;
  bool is_real_;
  FftLayout layout_;
};

}  // namespace

// A real transform is computed as a complex one.
void FftPlan::run(u64 from, u64 to, bool inverse, CheckedMemory& memory) const {
  const FftSide source(*this, true, from, from == to);
  const FftSide target(*this, false, to, from == to);
  const s64 length = sizes.back();
  const s64 rows = std::ranges::fold_left(sizes, batch, std::multiplies()) / length;
  std::vector<Complex> values(rows * length);
  for (s64 row = 0; row < rows; ++row) source.read(row, &values[row * length], memory);
  s64 step = length;
  for (std::size_t axis = sizes.size() - 1; axis-- > 0; step *= sizes[axis])
    transform_axis(values, sizes[axis], step, inverse);
  for (s64 row = 0; row < rows; ++row) {
    for (s64 i = source.length; i < length; ++i)
      values[row * length + i] = std::conj(values[row * length + length - i]);
  }
  transform_axis(values, length, 1, inverse);
  for (s64 row = 0; row < rows; ++row) target.write(row, &values[row * length], memory);
}

}  // namespace stages::cpu
