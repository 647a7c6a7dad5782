// mma.sync in every dense shape and type, and the instructions that move its fragments.

#include "fragments.cuh"

#define MMA(shape, types, ...) PRODUCT("mma.sync.aligned." shape ".row.col." types, __VA_ARGS__)

MMA("m16n8k8", "f32.f16.f16.f32", 4, 2, 1, 4, f16, f16, f32)
MMA("m16n8k8", "f16.f16.f16.f16", 2, 2, 1, 2, f16, f16, f16)
MMA("m16n8k16", "f32.f16.f16.f32", 4, 4, 2, 4, f16, f16, f32)
MMA("m16n8k16", "f16.f16.f16.f16", 2, 4, 2, 2, f16, f16, f16)
MMA("m16n8k8", "f32.bf16.bf16.f32", 4, 2, 1, 4, bf16, bf16, f32)
MMA("m16n8k16", "f32.bf16.bf16.f32", 4, 4, 2, 4, bf16, bf16, f32)
MMA("m16n8k4", "f32.tf32.tf32.f32", 4, 2, 1, 4, tf32, tf32, f32)
MMA("m16n8k8", "f32.tf32.tf32.f32", 4, 4, 2, 4, tf32, tf32, f32)

#define EIGHT_BIT_FLOATS(a, b)                                             \
  MMA("m16n8k32", "f32." #a "." #b ".f32", 4, 4, 2, 4, a, b, f32)          \
  MMA("m16n8k16", "f32." #a "." #b ".f32", 4, 2, 1, 4, a, b, f32)          \
  MMA("m16n8k32", "f16." #a "." #b ".f16", 2, 4, 2, 2, a, b, f16)          \
  MMA("m16n8k16", "f16." #a "." #b ".f16", 2, 2, 1, 2, a, b, f16)
EIGHT_BIT_FLOATS(e4m3, e4m3)
EIGHT_BIT_FLOATS(e5m2, e4m3)

#define INTEGERS(small, middle, large, types)           \
  MMA("m8n8k" small, types, 2, 1, 1, 2, s32, s32, s32)   \
  MMA("m16n8k" middle, types, 4, 2, 1, 4, s32, s32, s32) \
  MMA("m16n8k" large, types, 4, 4, 2, 4, s32, s32, s32)
INTEGERS("16", "16", "32", "s32.s8.s8.s32")
INTEGERS("16", "16", "32", "satfinite.s32.u8.s8.s32")
INTEGERS("32", "32", "64", "s32.s4.u4.s32")
INTEGERS("32", "32", "64", "satfinite.s32.s4.s4.s32")
INTEGERS("128", "128", "256", "s32.b1.b1.s32.and.popc")
INTEGERS("128", "128", "256", "s32.b1.b1.s32.xor.popc")

#define DOUBLES(shape, ...) DOUBLE_PRODUCT("mma.sync.aligned." shape ".f64.f64.f64.f64", __VA_ARGS__)
DOUBLES("m8n8k4.row.col", 2, 1, 1)
DOUBLES("m8n8k4.row.col.rz", 2, 1, 1)
DOUBLES("m16n8k4.row.col", 4, 2, 1)
DOUBLES("m16n8k8.row.col", 4, 4, 2)
DOUBLES("m16n8k16.row.col.rp", 4, 8, 4)

// Volta's shape, in which a warp computes four products.
#define QUADS(orders)                                                                     \
  PRODUCT("mma.sync.aligned.m8n8k4." orders ".f32.f16.f16.f32", 8, 2, 2, 8, f16, f16, f32) \
  PRODUCT("mma.sync.aligned.m8n8k4." orders ".f32.f16.f16.f16", 8, 2, 2, 4, f16, f16, f16) \
  PRODUCT("mma.sync.aligned.m8n8k4." orders ".f16.f16.f16.f16", 4, 2, 2, 4, f16, f16, f16)
QUADS("row.col")
QUADS("col.row")

template <class Form>
__global__ void move(unsigned* out) {
  __shared__ alignas(16) unsigned rows[32][4];
  const int lane = threadIdx.x;
  unsigned r[8];
  for (int i = 0; i < 8; ++i) r[i] = rows[lane][i % 4] = scramble(8 * lane + i);
  __syncwarp();
  void* const row = rows[lane * 5 % 32];
  Form::run(r, row, static_cast<unsigned>(__cvta_generic_to_shared(row)));
  __syncwarp();
  for (int i = 0; i < 8; ++i) out[8 * lane + i] = i < 4 ? r[i] : rows[lane][i - 4];
}

#define MOVE(text)                                                                          \
  TRIAL(__COUNTER__, static __device__ void run(unsigned* r, void* generic, unsigned shared) { \
    asm volatile(text : EIGHT("+r", r) : "l"(generic), "r"(shared) : "memory");             \
  }, ::run(text, move<Self>, 1, 32, 256))
#define MOVES(count, order)                                                        \
  MOVE("ldmatrix.sync.aligned.m8n8.x" #count order ".shared.b16 " D##count ", [%9];") \
  MOVE("stmatrix.sync.aligned.m8n8.x" #count order ".shared.b16 [%9], " D##count ";")
MOVES(1, "")
MOVES(2, "")
MOVES(4, "")
MOVES(1, ".trans")
MOVES(2, ".trans")
MOVES(4, ".trans")
MOVE("ldmatrix.sync.aligned.m8n8.x4.b16 " D4 ", [%8];")
MOVE("movmatrix.sync.aligned.m8n8.trans.b16 %0, %1;")

int main() { run_trials(); }
