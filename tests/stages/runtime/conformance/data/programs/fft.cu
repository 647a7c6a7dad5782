// cuFFT: complex and real transforms in one to three dimensions, batches, layouts and errors.

#include <cufft.h>

#include "support.cuh"

#define RESULT(call) std::printf("%s: %d\n", #call, call)

constexpr int kCount = 1024;

template <class T>
struct Signal : Array<T> {
  explicit Signal(unsigned seed)
      : Array<T>(kCount, [=](size_t i) { return T(scramble(seed * kCount + i) % 17) - 8; }) {}
  template <class Element>
  Element* as() const {
    return reinterpret_cast<Element*>(static_cast<T*>(*this));
  }

  // The first values, and a weighted sum in which every value counts.
  void print(const char* label, int count = kCount) {
    const T* const values = this->fetch();
    const double bound = sizeof(T) == 4 ? 2e-3 : 1e-9;
    double sum = 0;
    for (int i = 0; i < count; ++i) sum += values[i] * (1.0 + scramble(i) % 8);
    std::printf("%s:", label);
    for (int i = 0; i < 4; ++i) print_near(values[i], bound);
    print_near(sum, 50 * bound);
    std::printf("\n");
  }
};

cufftHandle plan;
using C = cufftComplex;
using Z = cufftDoubleComplex;

#define TRY(T, planning, execution)                       \
  do {                                                    \
    Signal<T> in(1), out(2);                              \
    if ((planning) != 0 || (execution) != 0) std::exit(1); \
    out.print(#planning " " #execution);                  \
    cufftDestroy(plan);                                   \
  } while (false)

// The input of an inverse real transform must be the spectrum of a real signal.
void there_and_back(int rank, int* sizes, bool in_place) {
  Signal<float> signal(1), spectrum(2), back(3);
  cufftHandle inverse;
  cufftPlanMany(&plan, rank, sizes, nullptr, 1, 0, nullptr, 1, 0, CUFFT_R2C, 2);
  cufftPlanMany(&inverse, rank, sizes, nullptr, 1, 0, nullptr, 1, 0, CUFFT_C2R, 2);
  Signal<float>& middle = in_place ? signal : spectrum;
  cufftExecR2C(plan, signal, middle.as<C>());
  middle.print("there");
  cufftExecC2R(inverse, middle.as<C>(), in_place ? signal : back);
  // In place, the end of each row is padding, which holds anything afterwards.
  (in_place ? signal : back).print("and back", in_place ? sizes[rank - 1] : kCount);
}

int main() {
  TRY(float, cufftPlan1d(&plan, 64, CUFFT_C2C, 3), cufftExecC2C(plan, in.as<C>(), out.as<C>(), CUFFT_FORWARD));
  TRY(float, cufftPlan1d(&plan, 131, CUFFT_C2C, 1), cufftExecC2C(plan, out.as<C>(), out.as<C>(), CUFFT_INVERSE));
  TRY(float, cufftPlan1d(&plan, 1, CUFFT_C2C, 2), cufftExecC2C(plan, in.as<C>(), out.as<C>(), CUFFT_FORWARD));
  TRY(float, cufftPlan2d(&plan, 6, 10, CUFFT_C2C), cufftExecC2C(plan, in.as<C>(), out.as<C>(), CUFFT_FORWARD));
  TRY(double, cufftPlan3d(&plan, 3, 4, 7, CUFFT_Z2Z), cufftExecZ2Z(plan, in.as<Z>(), out.as<Z>(), CUFFT_INVERSE));
  TRY(double, cufftPlan2d(&plan, 5, 9, CUFFT_D2Z), cufftExecD2Z(plan, in, out.as<Z>()));
  TRY(double, cufftPlan1d(&plan, 15, CUFFT_Z2D, 2), cufftExecZ2D(plan, in.as<Z>(), out));
  int sizes[] = {4, 6, 10}, wide[] = {5, 8}, wider[] = {4, 9}, odd[] = {9};
  TRY(float, cufftPlanMany(&plan, 2, sizes, wide, 2, 90, wider, 3, 1, CUFFT_C2C, 3), cufftExecC2C(plan, in.as<C>(), out.as<C>(), CUFFT_FORWARD));
  TRY(float, cufftPlanMany(&plan, 1, odd, odd, 4, 1, odd, 1, 7, CUFFT_R2C, 4), cufftExecR2C(plan, in, out.as<C>()));
  for (const bool in_place : {false, true}) {
    for (int rank = 1; rank <= 3; ++rank) there_and_back(rank, sizes, in_place);
    there_and_back(1, odd, in_place);
  }

  Signal<float> data(1);
  size_t bytes = 0;
  cudaStream_t stream;
  cudaGraph_t graph;
  cudaGraphExec_t executable;
  CHECK(cudaStreamCreate(&stream));
  RESULT(cufftCreate(&plan));
  RESULT(cufftExecC2C(plan, data.as<C>(), data.as<C>(), CUFFT_FORWARD));
  RESULT(cufftMakePlan1d(plan, 8, CUFFT_C2C, 1, &bytes));
  RESULT(cufftSetStream(plan, stream));
  CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  RESULT(cufftExecC2C(plan, data.as<C>(), data.as<C>(), CUFFT_FORWARD));
  CHECK(cudaStreamEndCapture(stream, &graph));
  CHECK(cudaGraphInstantiate(&executable, graph));
  for (int round = 0; round < 2; ++round) CHECK(cudaGraphLaunch(executable, stream));
  data.print("twice in a graph");

  cufftHandle other;
  RESULT(cufftExecC2C(plan, data.as<C>(), data.as<C>(), 5));
  RESULT(cufftDestroy(plan));
  RESULT(cufftDestroy(plan));
  RESULT(cufftExecC2C(plan, data.as<C>(), data.as<C>(), CUFFT_FORWARD));
  RESULT(cufftPlan1d(&other, 0, CUFFT_C2C, 1));
  RESULT(cufftPlan1d(&other, 8, CUFFT_C2C, 0));
  RESULT(cufftPlan1d(&other, 8, cufftType(1), 1));
  RESULT(cufftPlanMany(&other, 4, sizes, nullptr, 1, 0, nullptr, 1, 0, CUFFT_C2C, 1));
}
