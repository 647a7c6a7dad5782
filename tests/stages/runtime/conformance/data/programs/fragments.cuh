// Runs tensor-core instructions on seeded registers, and prints a digest of the results.
#pragma once

#include <initializer_list>

#include "support.cuh"

// A type of element. An integer has no exponent.
struct Format {
  int bits;
  int exponent_bits;
};
constexpr Format f16{16, 5}, bf16{16, 8}, tf32{32, 8}, f32{32, 8}, f64{64, 11};
constexpr Format e4m3{8, 4}, e5m2{8, 5}, s32{32, 0};

enum Values { kNearOne, kFarApart, kTiny, kExtreme, kUnderflowing };

using Word = unsigned long long;

inline Word element(Format format, Values values, unsigned seed) {
  const Word mask = ~Word{0} >> (64 - format.bits);
  const Word random = Word{scramble(3 * seed)} << 32 | scramble(3 * seed + 1);
  const unsigned choice = scramble(3 * seed + 2) >> 8;
  if (format.exponent_bits == 0)
    return (values == kTiny ? 0x7FFFFF00 + random % 512 : random) & mask;
  const int fraction = format.bits - 1 - format.exponent_bits;
  const int most = (1 << format.exponent_bits) - 1;
  const int spread = most < 32 ? most / 3 : 20;
  const Word sign = random & Word{1} << (format.bits - 1);
  int exponent = most / 2 - 1 + choice % 3;
  if (values == kFarApart) exponent = most / 2 - spread + choice % (spread * 3 / 2);
  if (values == kTiny) exponent = choice % 4 != 0 ? choice / 4 % 3 : most / 2 - choice / 4 % spread;
  if (values == kExtreme) exponent = choice % 128 == 0 ? most : choice / 128 % most;
  // Products of these lie around the smallest subnormal number.
  if (values == kUnderflowing) exponent = most / 4 - (most < 32 ? most / 4 : 14) + choice % 5;
  if (values != kNearOne && choice % 5 == 0) return sign;
  const Word fraction_mask = exponent == most && choice % 3 != 0 ? 0 : (Word{1} << fraction) - 1;
  return sign | Word(exponent) << fraction | (random & fraction_mask);
}

inline Word packed(Format format, Values values, unsigned seed) {
  Word word = 0;
  for (int shift = 0; shift < 32; shift += format.bits)
    word |= element(format, values, 4 * seed + shift / 8) << shift;
  return word;
}

// Each thread has 8 registers of each of A, B and C, and a form uses the first few of them.
constexpr int kWarps = 16;
constexpr int kThreads = 32 * kWarps;

#define D1 "{%0}"
#define D2 "{%0,%1}"
#define D4 "{%0,%1,%2,%3}"
#define D8 "{%0,%1,%2,%3,%4,%5,%6,%7}"
#define A1 "{%8}"
#define A2 "{%8,%9}"
#define A4 "{%8,%9,%10,%11}"
#define A8 "{%8,%9,%10,%11,%12,%13,%14,%15}"
#define B1 "{%16}"
#define B2 "{%16,%17}"
#define B4 "{%16,%17,%18,%19}"
#define B8 "{%16,%17,%18,%19,%20,%21,%22,%23}"
#define C2 "{%24,%25}"
#define C4 "{%24,%25,%26,%27}"
#define C8 "{%24,%25,%26,%27,%28,%29,%30,%31}"
#define EIGHT(how, r) \
  how(r[0]), how(r[1]), how(r[2]), how(r[3]), how(r[4]), how(r[5]), how(r[6]), how(r[7])

template <class Form>
__global__ void multiply(const Word* in, Word* out) {
  typename Form::Register r[24], d[8] = {};
  const int thread = blockIdx.x * 32 + threadIdx.x;
  for (int i = 0; i < 24; ++i) r[i] = in[24 * thread + i];
  Form::run(d, r, r + 8, r + 16);
  for (int i = 0; i < 8; ++i) out[8 * thread + i] = d[i];
}

inline void try_product(const char* name, void (*kernel)(const Word*, Word*), Format a, Format b,
                        Format c) {
  std::printf("%s:", name);
  for (const Values values : {kNearOne, kFarApart, kTiny, kExtreme, kUnderflowing}) {
    // The product of two NaNs may pass on either payload.
    if (values == kExtreme && c.bits == 64) continue;
    Array<Word> in(24 * kThreads, [&](size_t i) {
      if (values == kUnderflowing && i % 24 >= 16) return Word{0};
      return packed(i % 24 < 8 ? a : i % 24 < 16 ? b : c, values, i + values * 24 * kThreads);
    });
    Array<Word> out(8 * kThreads);
    kernel<<<kWarps, 32>>>(in, out);
    std::printf(" %08x", digest_of(out.fetch(), 8 * kThreads));
  }
  std::printf("\n");
}

// A form is a type at namespace scope, and adds itself to a list.
inline void (*trials[256])();
inline int trial_count = 0;
#define JOIN(a, b) a##b
#define TRIAL(number, body, call) \
  struct JOIN(Form, number) {     \
    using Self = JOIN(Form, number); \
    body static void trial() { call; } \
  };                              \
  const auto JOIN(listed, number) = trials[trial_count++] = JOIN(Form, number)::trial;

#define PRODUCT_IN(Type, kind, name, d_, a_, b_, c_, a_format, b_format, c_format)               \
  TRIAL(__COUNTER__, using Register = Type;                                                      \
        static __device__ void run(Type* d, const Type* a, const Type* b, const Type* c) {       \
          asm volatile(name " " D##d_ "," A##a_ "," B##b_ "," C##c_ ";"                          \
                       : EIGHT("+" kind, d)                                                      \
                       : EIGHT(kind, a), EIGHT(kind, b), EIGHT(kind, c));                        \
        },                                                                                       \
        try_product(name, multiply<Self>, a_format, b_format, c_format))
#define PRODUCT(...) PRODUCT_IN(unsigned, "r", __VA_ARGS__)
#define DOUBLE_PRODUCT(name, d, a, b) PRODUCT_IN(Word, "l", name, d, a, b, d, f64, f64, f64)

inline void run_trials() {
  for (int i = 0; i < trial_count; ++i) trials[i]();
}
