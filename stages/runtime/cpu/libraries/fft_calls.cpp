#include <cufftXt.h>
#include "stages/runtime/cpu/libraries/fft_plan.hpp"
#include "stages/runtime/cpu/libraries/library_call.hpp"

namespace stages::cpu {

// cuFFT's API.
namespace {

constexpr Status kInvalidPlan = STATUS_OF(CUFFT_INVALID_PLAN);
constexpr Status kFftInvalid = STATUS_OF(CUFFT_INVALID_VALUE);
constexpr Status kFftFailed = STATUS_OF(CUFFT_EXEC_FAILED);
// The CPU device needs no work area, but a program may allocate what it is told.
constexpr size_t kWorkBytes = 256;

struct PlanObject {
  FftPlan plan;
  cudaStream_t stream = nullptr;
};

// Never destroyed: the program's own destructors may still call cuFFT.
std::map<cufftHandle, PlanObject>& fft_plans() {
  static auto* const plans = new std::map<cufftHandle, PlanObject>;
  return *plans;
}

PlanObject& plan_at(cufftHandle handle) {
  if (!fft_plans().contains(handle))
    fail(kInvalidPlan, "The plan was never created, or has been destroyed.");
  return fft_plans()[handle];
}

cufftResult fft_api(const Body& body, Origin origin = {std::source_location::current(),
                                                       __builtin_return_address(0)}) {
  return static_cast<cufftResult>(library_api(body, {kFftFailed, kFftInvalid, kFftFailed}, origin));
}

FftPlan checked_plan(FftPlan plan) {
  if (!plan.from_real() && !plan.to_real() && plan.type != CUFFT_C2C && plan.type != CUFFT_Z2Z)
    fail(STATUS_OF(CUFFT_INVALID_TYPE), "There is no such type of transform.");
  if (plan.batch < 1 || std::ranges::min(plan.sizes) < 1)
    fail(STATUS_OF(CUFFT_INVALID_SIZE),
         "Every size, and the number of transforms, must be at least 1.");
  if (std::ranges::fold_left(plan.sizes, f64(plan.batch), std::multiplies<f64>()) * sizeof(f32) >
      f64(AddressSpace::host_bytes()))
    fail(STATUS_OF(CUFFT_ALLOC_FAILED), "The transform is larger than the device's memory.");
  return plan;
}

template <class Size>
struct GivenLayout {
  const Size* embedding;
  Size stride;
  Size distance;
};

template <class Size>
FftPlan plan_of_many(int rank, const Size* sizes, GivenLayout<Size> input, GivenLayout<Size> output,
                     cufftType type, Size batch) {
  if (rank < 1 || rank > 3 || sizes == nullptr)
    fail(kFftInvalid, "A transform has one, two or three dimensions.");
  // Unless both layouts are given, neither counts.
  const auto layout = [&](GivenLayout<Size> given) -> FftLayout {
    if (input.embedding == nullptr || output.embedding == nullptr) return {};
    if (given.stride < 1) fail(kFftInvalid, "A stride must be at least 1.");
    return {{given.embedding, given.embedding + rank}, given.stride, given.distance};
  };
  return checked_plan({type, {sizes, sizes + rank}, batch, layout(input), layout(output)});
}

cufftType type_between(cudaDataType from, cudaDataType to) {
  constexpr std::tuple<cudaDataType, cudaDataType, cufftType> kTypes[] = {
      {CUDA_C_32F, CUDA_C_32F, CUFFT_C2C}, {CUDA_R_32F, CUDA_C_32F, CUFFT_R2C},
      {CUDA_C_32F, CUDA_R_32F, CUFFT_C2R}, {CUDA_C_64F, CUDA_C_64F, CUFFT_Z2Z},
      {CUDA_R_64F, CUDA_C_64F, CUFFT_D2Z}, {CUDA_C_64F, CUDA_R_64F, CUFFT_Z2D}};
  for (const auto& [input, output, type] : kTypes) {
    if (input == from && output == to) return type;
  }
  refuse("transforms in types other than float and double (cufftXtMakePlanMany)");
}

void create_plan(cufftHandle* handle, FftPlan plan) {
  static cufftHandle last = 0;
  fft_plans()[out(handle) = ++last] = {std::move(plan)};
}

void make_plan(cufftHandle handle, FftPlan plan, size_t* work_bytes) {
  plan_at(handle).plan = std::move(plan);
  if (work_bytes != nullptr) *work_bytes = kWorkBytes;
}

Body execute(cufftHandle handle, cufftType type, const void* from, void* to, int direction) {
  return [=](Context& state) {
    const PlanObject& object = plan_at(handle);
    if (object.plan.sizes.empty())
      fail(kInvalidPlan, "The plan is empty. Call cufftMakePlan1d or one like it first.");
    if (direction != CUFFT_FORWARD && direction != CUFFT_INVERSE)
      fail(kFftInvalid, "The direction must be CUFFT_FORWARD or CUFFT_INVERSE.");
    if (type != object.plan.type && state.machine.options.checks()) {
      state.machine.sink.report(
          {.kind = "bad_argument",
           .message = fmt::format("{} is given a plan for another type of transform. A GPU reports "
                                  "no error, and the result "
                                  "is undefined. Call the function that matches the plan's type.",
                                  function_called()),
           .caller = caller()});
    }
    const std::vector<u64> pointers = {address_of(from), address_of(to)};
    state.submit(object.stream, LibraryCall{[=, plan = object.plan](CheckedMemory& memory) {
                                              plan.run(pointers[0], pointers[1],
                                                       direction == CUFFT_INVERSE, memory);
                                            },
                                            pointers});
  };
}

}  // namespace

// A plan can be made in a new handle or in an empty one, and the size of its work area can be
// asked.
#define PLAN_FUNCTIONS(shape, parameters, plan)                                     \
  cufftResult cufftPlan##shape(cufftHandle* handle, WITHOUT_BRACKETS parameters) {  \
    return fft_api([&](Context&) { create_plan(handle, plan); });                   \
  }                                                                                 \
  cufftResult cufftMakePlan##shape(cufftHandle handle, WITHOUT_BRACKETS parameters, \
                                   size_t* bytes) {                                 \
    return fft_api([&](Context&) { make_plan(handle, plan, bytes); });              \
  }                                                                                 \
  cufftResult cufftEstimate##shape(WITHOUT_BRACKETS parameters, size_t* bytes) {    \
    return fft_api([&](Context&) {                                                  \
      plan;                                                                         \
      out(bytes) = kWorkBytes;                                                      \
    });                                                                             \
  }

extern "C" {

PLAN_FUNCTIONS(1d, (int x, cufftType type, int batch), checked_plan({type, {x}, batch}))
PLAN_FUNCTIONS(2d, (int x, int y, cufftType type), checked_plan({type, {x, y}}))
PLAN_FUNCTIONS(3d, (int x, int y, int z, cufftType type), checked_plan({type, {x, y, z}}))
PLAN_FUNCTIONS(Many,
               (int rank, int* sizes, int* in, int in_stride, int in_distance, int* to,
                int to_stride, int to_distance, cufftType type, int batch),
               plan_of_many(rank, sizes, {in, in_stride, in_distance}, {to, to_stride, to_distance},
                            type, batch))

cufftResult cufftMakePlanMany64(cufftHandle handle, int rank, long long* sizes, long long* in,
                                long long in_stride, long long in_distance, long long* to,
                                long long to_stride, long long to_distance, cufftType type,
                                long long batch, size_t* bytes) {
  return fft_api([&](Context&) {
    make_plan(handle,
              plan_of_many(rank, sizes, {in, in_stride, in_distance}, {to, to_stride, to_distance},
                           type, batch),
              bytes);
  });
}

cufftResult cufftXtMakePlanMany(cufftHandle handle, int rank, long long* sizes, long long* in,
                                long long in_stride, long long in_distance, cudaDataType in_type,
                                long long* to, long long to_stride, long long to_distance,
                                cudaDataType to_type, long long batch, size_t* bytes,
                                cudaDataType /*computed_in*/) {
  return fft_api([&](Context&) {
    make_plan(handle,
              plan_of_many(rank, sizes, {in, in_stride, in_distance}, {to, to_stride, to_distance},
                           type_between(in_type, to_type), batch),
              bytes);
  });
}

cufftResult cufftCreate(cufftHandle* handle) {
  return fft_api([&](Context&) { create_plan(handle, {}); });
}

cufftResult cufftDestroy(cufftHandle handle) {
  return fft_api([&](Context&) {
    plan_at(handle);
    fft_plans().erase(handle);
  });
}

cufftResult cufftSetStream(cufftHandle handle, cudaStream_t stream) {
  return fft_api([&](Context&) { plan_at(handle).stream = stream; });
}

cufftResult cufftGetSize(cufftHandle handle, size_t* bytes) {
  return fft_api([&](Context&) {
    plan_at(handle);
    out(bytes) = kWorkBytes;
  });
}

cufftResult cufftSetAutoAllocation(cufftHandle handle, int /*automatic*/) {
  return fft_api([&](Context&) { plan_at(handle); });
}

cufftResult cufftSetWorkArea(cufftHandle handle, void* /*area*/) {
  return fft_api([&](Context&) { plan_at(handle); });
}

cufftResult cufftExecC2C(cufftHandle plan, cufftComplex* from, cufftComplex* to, int direction) {
  return fft_api(execute(plan, CUFFT_C2C, from, to, direction));
}

cufftResult cufftExecR2C(cufftHandle plan, cufftReal* from, cufftComplex* to) {
  return fft_api(execute(plan, CUFFT_R2C, from, to, CUFFT_FORWARD));
}

cufftResult cufftExecC2R(cufftHandle plan, cufftComplex* from, cufftReal* to) {
  return fft_api(execute(plan, CUFFT_C2R, from, to, CUFFT_INVERSE));
}

cufftResult cufftExecZ2Z(cufftHandle plan, cufftDoubleComplex* from, cufftDoubleComplex* to,
                         int direction) {
  return fft_api(execute(plan, CUFFT_Z2Z, from, to, direction));
}

cufftResult cufftExecD2Z(cufftHandle plan, cufftDoubleReal* from, cufftDoubleComplex* to) {
  return fft_api(execute(plan, CUFFT_D2Z, from, to, CUFFT_FORWARD));
}

cufftResult cufftExecZ2D(cufftHandle plan, cufftDoubleComplex* from, cufftDoubleReal* to) {
  return fft_api(execute(plan, CUFFT_Z2D, from, to, CUFFT_INVERSE));
}
}

}  // namespace stages::cpu
