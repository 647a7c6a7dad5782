// wmma in every shape and type: which lane gets which element, and the products.

#include "fragments.cuh"

constexpr int kWords = 2048;

// The first 8 results of each lane are its registers, and the rest is the memory.
template <class Form>
__global__ void transfer(Word* out, int stride) {
  typename Form::Register r[8];
  for (int i = 0; i < 8; ++i) r[i] = out[8 * threadIdx.x + i];
  Form::run(r, out + 256, stride);
  for (int i = 0; i < 8; ++i) out[8 * threadIdx.x + i] = r[i];
}

// Every 16-bit piece of memory is different.
inline Word numbered(size_t i) { return 4 * i * 0x0001000100010001 + 0x0003000200010000; }

inline void try_transfer(const char* name, void (*kernel)(Word*, int), int stride) {
  Array<Word> data(kWords, [](size_t i) { return numbered(i) * 0x9E3779B97F4A7C15; });
  kernel<<<1, 32>>>(data, stride);
  std::printf("%s: %08x\n", name, digest_of(data.fetch(), kWords));
}

#define TRANSFER(Type, kind, name, operands, stride)                                    \
  TRIAL(__COUNTER__, using Register = Type;                                             \
        static __device__ void run(Type* r, void* memory, int step) {                   \
          asm volatile(name " " operands ";" : EIGHT("+" kind, r) : "l"(memory), "r"(step) : "memory"); \
        },                                                                              \
        try_transfer(name, transfer<Self>, stride))
#define LOAD(which, order, shape, type, count, stride)                          \
  TRANSFER(unsigned, "r", "wmma.load." which ".sync.aligned." order "." shape "." type, \
           D##count ", [%8], %9", stride)
#define STORE(order, shape, type, count)                                             \
  TRANSFER(unsigned, "r", "wmma.store.d.sync.aligned." order "." shape ".global." type, \
           "[%8], " D##count ", %9", 48)
#define FACTORS(shape, type, a, b)                                              \
  LOAD("a", "row", shape, type, a, 48) LOAD("a", "col", shape, type, a, 48)     \
  LOAD("b", "row", shape, type, b, 48) LOAD("b", "col", shape, type, b, 48)
#define SUMS(shape, type, count)                                                    \
  LOAD("c", "row", shape, type, count, 48) LOAD("c", "col", shape, type, count, 48) \
  STORE("row", shape, type, count) STORE("col", shape, type, count)
#define WMMA(orders, shape, types, ...) \
  PRODUCT("wmma.mma.sync.aligned." orders "." shape "." types, __VA_ARGS__)

#define SHAPE(shape, a16, b16, a8, b8)                                          \
  FACTORS(shape, "f16", 8, 8)                                                   \
  FACTORS(shape, "bf16", a16, b16)                                              \
  FACTORS(shape, "s8", a8, b8)                                                  \
  SUMS(shape, "f16", 4) SUMS(shape, "f32", 8) SUMS(shape, "s32", 8)             \
  WMMA("row.col", shape, "f32.f32", 8, 8, 8, 8, f16, f16, f32)                  \
  WMMA("col.row", shape, "f32.f32", 8, 8, 8, 8, f16, f16, f32)                  \
  WMMA("row.row", shape, "f16.f16", 4, 8, 8, 4, f16, f16, f16)                  \
  WMMA("row.col", shape, "f32.f16", 8, 8, 8, 4, f16, f16, f16)                  \
  WMMA("row.col", shape, "f16.f32", 4, 8, 8, 8, f16, f16, f32)                  \
  WMMA("row.col", shape, "f32.bf16.bf16.f32", 8, a16, b16, 8, bf16, bf16, f32)  \
  WMMA("col.row", shape, "s32.s8.s8.s32", 8, a8, b8, 8, s32, s32, s32)          \
  WMMA("row.col", shape, "s32.u8.u8.s32.satfinite", 8, a8, b8, 8, s32, s32, s32)
SHAPE("m16n16k16", 4, 4, 2, 2)
SHAPE("m8n32k16", 2, 8, 1, 4)
SHAPE("m32n8k16", 8, 2, 4, 1)

FACTORS("m16n16k8", "tf32", 4, 4)
SUMS("m16n16k8", "f32", 8)
WMMA("row.col", "m16n16k8", "f32.tf32.tf32.f32", 8, 4, 4, 8, tf32, tf32, f32)
WMMA("col.row", "m16n16k8", "f32.tf32.tf32.f32", 8, 4, 4, 8, tf32, tf32, f32)

LOAD("a", "row", "m8n8k32", "s4", 1, 64)
LOAD("b", "col", "m8n8k32", "u4", 1, 64)
SUMS("m8n8k32", "s32", 2)
WMMA("row.col", "m8n8k32", "s32.s4.s4.s32", 2, 1, 1, 2, s32, s32, s32)
WMMA("row.col", "m8n8k32", "s32.u4.u4.s32.satfinite", 2, 1, 1, 2, s32, s32, s32)

LOAD("a", "row", "m8n8k128", "b1", 1, 256)
LOAD("b", "col", "m8n8k128", "b1", 1, 256)
SUMS("m8n8k128", "s32", 2)
PRODUCT("wmma.mma.and.popc.sync.aligned.row.col.m8n8k128.s32.b1.b1.s32", 2, 1, 1, 2, s32, s32, s32)
PRODUCT("wmma.mma.xor.popc.sync.aligned.row.col.m8n8k128.s32.b1.b1.s32", 2, 1, 1, 2, s32, s32, s32)

#define DOUBLES(order)                                                                           \
  TRANSFER(Word, "l", "wmma.load.a.sync.aligned." order ".m8n8k4.f64", D1 ", [%8], %9", 16)      \
  TRANSFER(Word, "l", "wmma.load.b.sync.aligned." order ".m8n8k4.f64", D1 ", [%8], %9", 16)      \
  TRANSFER(Word, "l", "wmma.load.c.sync.aligned." order ".m8n8k4.f64", D2 ", [%8], %9", 16)      \
  TRANSFER(Word, "l", "wmma.store.d.sync.aligned." order ".m8n8k4.f64", "[%8], " D2 ", %9", 16)
DOUBLES("row")
DOUBLES("col")
DOUBLE_PRODUCT("wmma.mma.sync.aligned.row.col.m8n8k4.f64.f64.f64.f64", 2, 1, 1)
DOUBLE_PRODUCT("wmma.mma.sync.aligned.col.row.m8n8k4.rm.f64.f64.f64.f64", 2, 1, 1)

// Without a stride, the rows or columns have no gaps.
TRANSFER(unsigned, "r", "wmma.load.a.sync.aligned.col.m32n8k16.f16", D8 ", [%8+64]", 0)
TRANSFER(unsigned, "r", "wmma.store.d.sync.aligned.row.m8n32k16.f32", "[%8], " D8, 0)

int main() { run_trials(); }
