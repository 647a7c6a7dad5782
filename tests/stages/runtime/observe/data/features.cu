// Bugs with the libraries, the tensor cores, graphs and cooperative launches. The first argument
// names one, and a second argument mends it. A closing comment marks the lines of its finding.

#include <cooperative_groups.h>
#include <cublas_v2.h>
#include <cufftXt.h>
#include <curand.h>
#include <mma.h>

#include <cstring>

using namespace nvcuda;

__global__ void tile(const half* a, float* c, int stride) {
  wmma::fragment<wmma::matrix_a, 16, 16, 16, half, wmma::row_major> left;
  wmma::fragment<wmma::matrix_b, 16, 16, 16, half, wmma::row_major> right;
  wmma::fragment<wmma::accumulator, 16, 16, 16, float> sum;
  wmma::fill_fragment(sum, 0);
  wmma::load_matrix_sync(left, a, stride);  // stride
  wmma::load_matrix_sync(right, a, 16);
  wmma::mma_sync(sum, left, right, sum);
  wmma::store_matrix_sync(c, sum, 16, wmma::mem_row_major);  // small_tile
}

__global__ void move_tile(unsigned* out) {
  asm volatile("movmatrix.sync.aligned.m8n8.trans.b16 %0, %0;" : "+r"(out[threadIdx.x]));  // half_warp
}

__global__ void rotate(float* data, bool waits_twice) {
  const auto grid = cooperative_groups::this_grid();
  grid.sync();
  const float next = data[(grid.thread_rank() + 32) % grid.size()];  // second_barrier
  if (waits_twice) grid.sync();
  data[grid.thread_rank()] = next + 1;  // second_barrier
}

__global__ void put(float* to, float value) { *to = value; }  // branches

int main(int count, char** arguments) {
  const auto bug = [&](const char* name) { return std::strcmp(arguments[1], name) == 0; };
  bool mended = count > 2;
  float *a, *c, *unset, one = 1, zero = 0, host[256] = {};
  for (float** array : {&a, &c, &unset}) cudaMalloc(array, sizeof host);
  for (float* array : {a, c}) cudaMemcpy(array, host, sizeof host, cudaMemcpyHostToDevice);
  cublasHandle_t h;
  cublasCreate(&h);
  const auto N = CUBLAS_OP_N;

  if (bug("overrun")) cublasSscal(h, mended ? 256 : 257, &one, c, 1);  // overrun
  if (bug("on_host")) cublasSaxpy(h, 4, &one, mended ? a : host, 1, c, 1);  // on_host
  if (bug("beta")) cublasSgemm(h, N, N, 4, 4, 4, &one, a, 4, a, 4, mended ? &zero : &one, unset, 4);  // beta
  if (bug("leading")) cublasSgemv(h, N, 8, 4, &one, a, mended ? 8 : 4, a, 1, &one, c, 1);  // leading
  if (bug("triangle")) {
    cublasSsyrk(h, CUBLAS_FILL_MODE_LOWER, N, 4, 4, &one, a, 4, &zero, unset, 4);
    cublasScopy(h, 1, unset + (mended ? 1 : 4), 1, c, 1);  // triangle
  }
  if (bug("spectrum")) {
    cufftHandle plan;
    long long length = mended ? 254 : 256;
    size_t work;
    cufftCreate(&plan);
    cufftXtMakePlanMany(plan, 1, &length, nullptr, 1, 1, CUDA_R_32F, nullptr, 1, 1, CUDA_C_32F, 1, &work, CUDA_C_32F);
    cufftExecR2C(plan, a, reinterpret_cast<cufftComplex*>(c));  // spectrum
  }
  if (bug("texture")) {
    cudaResourceDesc resource{cudaResourceTypeLinear};
    resource.res.linear = {mended ? a : host, cudaCreateChannelDesc<float>(), 2 * sizeof host};
    const cudaTextureDesc sampling{};
    cudaTextureObject_t texture;
    cudaCreateTextureObject(&texture, &resource, &sampling, nullptr);  // texture
  }
  if (bug("odd")) {
    curandGenerator_t generator;
    curandCreateGenerator(&generator, CURAND_RNG_PSEUDO_DEFAULT);
    curandGenerateNormal(generator, c, mended ? 4 : 3, 0, 1);  // odd
  }
  if (bug("stride")) tile<<<1, 32>>>(reinterpret_cast<half*>(a), c, mended ? 24 : 18);
  if (bug("small_tile")) tile<<<1, 32>>>(reinterpret_cast<half*>(a), c + (mended ? 0 : 8), 16);
  if (bug("half_warp")) move_tile<<<1, mended ? 32 : 16>>>(reinterpret_cast<unsigned*>(c));
  if (bug("second_barrier")) {
    void* values[] = {&c, &mended};
    cudaLaunchCooperativeKernel(rotate, 2, 32, values);
  }
  if (bug("branches")) {
    cudaGraph_t graph;
    cudaGraphNode_t first, second;
    cudaGraphExec_t executable;
    void* values[] = {&c, &one};
    const cudaKernelNodeParams node{reinterpret_cast<void*>(put), dim3(1), dim3(1), 0, values};
    const cudaMemsetParams fill{c, 0, 0, 4, 1, 1};
    cudaGraphCreate(&graph, 0);
    cudaGraphAddKernelNode(&first, graph, nullptr, 0, &node);  // branches
    cudaGraphAddMemsetNode(&second, graph, &first, mended ? 1 : 0, &fill);  // branches
    cudaGraphInstantiate(&executable, graph);
    for (int round = 0; round < 2; ++round) cudaGraphLaunch(executable, nullptr);
  }
  return cudaDeviceSynchronize() == cudaSuccess ? 0 : 1;
}
