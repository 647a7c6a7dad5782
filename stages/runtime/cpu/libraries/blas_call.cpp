#include "stages/runtime/cpu/libraries/blas_call.hpp"
#include <cctype>
#include <cstdio>

namespace stages::cpu {

namespace {

void print_bad_argument(int position) {
  std::string name(name_in_source(function_called()).substr(std::string_view("cublas").size()));
  if (position == 0 || name.ends_with("Ex")) return;
  if (function_called().ends_with("_v2"))
    std::ranges::transform(name, name.begin(),
                           [](char letter) { return static_cast<char>(std::toupper(letter)); });
  std::printf(" ** On entry to %-6s parameter number %d had an illegal value\n", name.c_str(),
              position);
}

}  // namespace

// Never destroyed: the program's own destructors may still call cuBLAS.
Handles<cublasHandle_t, BlasHandle>& blas_handles() {
  static auto* const handles = new Handles<cublasHandle_t, BlasHandle>("handle");
  return *handles;
}

void BlasCall::check(bool valid, int position, const std::function<std::string()>& reason) const {
  if (valid) return;
  print_bad_argument(position);
  throw LibraryFailure{kBlasInvalid, reason()};
}

Scalar BlasCall::scalar(std::string_view name, Numbers numbers) const {
  return Scalar::at(name, numbers, handle_.pointer_mode == CUBLAS_POINTER_MODE_DEVICE);
}

void BlasCall::size(std::string_view name, s64 value, int position) const {
  check(value >= 0, position,
        [&] { return fmt::format("{} is {}, and may not be negative.", name, value); });
}

void BlasCall::increment(std::string_view name, s64 value, int position) const {
  check(value != 0, position, [&] { return fmt::format("{} may not be 0.", name); });
}

bool BlasCall::transposes(cublasOperation_t operation, int position) const {
  check(static_cast<unsigned>(operation) <= CUBLAS_OP_C, position,
        [] { return "The operation must be CUBLAS_OP_N, CUBLAS_OP_T or CUBLAS_OP_C."; });
  return operation != CUBLAS_OP_N;
}

Part BlasCall::part(cublasFillMode_t fill, int position) const {
  check(static_cast<unsigned>(fill) <= CUBLAS_FILL_MODE_UPPER, position,
        [] { return "The fill mode must be CUBLAS_FILL_MODE_LOWER or CUBLAS_FILL_MODE_UPPER."; });
  return fill == CUBLAS_FILL_MODE_LOWER ? Part::Lower : Part::Upper;
}

bool BlasCall::is_left(cublasSideMode_t side, int position) const {
  check(static_cast<unsigned>(side) <= CUBLAS_SIDE_RIGHT, position,
        [] { return "The side must be CUBLAS_SIDE_LEFT or CUBLAS_SIDE_RIGHT."; });
  return side == CUBLAS_SIDE_LEFT;
}

bool BlasCall::is_unit(cublasDiagType_t diagonal, int position) const {
  check(static_cast<unsigned>(diagonal) <= CUBLAS_DIAG_UNIT, position,
        [] { return "The diagonal must be CUBLAS_DIAG_UNIT or CUBLAS_DIAG_NON_UNIT."; });
  return diagonal == CUBLAS_DIAG_UNIT;
}

Operand BlasCall::matrix(std::string_view name, Numbers numbers, s64 rows, s64 columns,
                         s64 leading_dimension, int position, bool transposed) const {
  if (transposed)
    return matrix(name, numbers, columns, rows, leading_dimension, position)
        .transposed();  // NOLINT(readability-suspicious-call-argument)
  check(leading_dimension >= std::max<s64>(rows, 1), position, [&] {
    return fmt::format(
        "The leading dimension of {} is {}, and must be at least {}, its number of rows. cuBLAS "
        "stores a matrix column by column.",
        name, leading_dimension, std::max<s64>(rows, 1));
  });
  return Operand::matrix(name, numbers, rows, columns, leading_dimension);
}

void BlasCall::submit(std::initializer_list<Operand> operands,
                      std::function<void(CheckedMemory&)> run) const {
  LibraryCall call{std::move(run)};
  for (const Operand& operand : operands) call.pointers.push_back(operand.first.address);
  state_.submit(handle_.stream, std::move(call));
}

void BlasCall::submit_for(Numbers result, std::initializer_list<Operand> operands,
                          std::function<f64(CheckedMemory&)> compute) const {
  if (result.address == 0)
    fail(kBlasInvalid, "The result is a null pointer. Pass the address of a variable.");
  if (handle_.pointer_mode == CUBLAS_POINTER_MODE_DEVICE) {
    return submit(operands, [=, compute = std::move(compute)](CheckedMemory& memory) {
      const f64 value = compute(memory);
      Operand::vector("result", result, 1, 1).write(memory).set(0, 0, value);
    });
  }
  state_.captures.allow_wait_for(state_.stream(handle_.stream).order);
  f64 value = 0;
  state_.synchronise({state_.submit(
      handle_.stream, LibraryCall{[&](CheckedMemory& memory) { value = compute(memory); }})});
  store_number(static_cast<std::byte*>(pointer_to(result.address)), result.type, value);
}

cublasStatus_t blas_api(const Body& body, Origin origin) {
  static constexpr Translation kTranslation{STATUS_OF(CUBLAS_STATUS_NOT_INITIALIZED), kBlasInvalid,
                                            STATUS_OF(CUBLAS_STATUS_EXECUTION_FAILED)};
  return static_cast<cublasStatus_t>(library_api(body, kTranslation, origin));
}

cublasStatus_t blas_api(cublasHandle_t handle, const BlasRoutine& routine, Origin origin) {
  return blas_api([&](Context& state) { routine(BlasCall(state, blas_handles().at(handle))); },
                  origin);
}

}  // namespace stages::cpu
