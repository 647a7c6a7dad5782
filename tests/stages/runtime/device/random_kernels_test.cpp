// Random kernels with nested branches and loops give what a plain evaluation, one thread at a time,
// gives. This tests the layout, the sharing of slots, divergence and the observed loop together.

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <random>

#include "tests/stages/runtime/device/support/harness.hpp"

namespace stages::test {
namespace {

using cpu::s32;
using cpu::u32;
using cpu::u64;

constexpr u32 kVariables = 6;  // %r0 to %r5. The counters of loops come after them.
constexpr u32 kDeepestNesting = 3;

struct Operation {
  const char* mnemonic;
  u32 (*compute)(u32 a, u32 b);
};

constexpr Operation kOperations[] = {
    {"add.u32", [](u32 a, u32 b) { return a + b; }},
    {"sub.s32", [](u32 a, u32 b) { return a - b; }},
    {"mul.lo.u32", [](u32 a, u32 b) { return a * b; }},
    {"mul.hi.u32", [](u32 a, u32 b) { return u32(u64{a} * b >> 32); }},
    {"xor.b32", [](u32 a, u32 b) { return a ^ b; }},
    {"or.b32", [](u32 a, u32 b) { return a | b; }},
    {"min.s32", [](u32 a, u32 b) { return u32(std::min(s32(a), s32(b))); }},
    {"max.u32", [](u32 a, u32 b) { return std::max(a, b); }},
    {"shr.u32", [](u32 a, u32 b) { return b < 32 ? a >> b : 0; }},
};

struct Statement {
  enum class Kind { Compute, Guarded, Store, Load, Leave, If, Loop };
  Kind kind;
  const Operation* operation;
  u32 target, left, right;  // variables; a condition is left < right
  std::vector<Statement> body;
  std::vector<Statement> otherwise;
};
using Statements = std::vector<Statement>;

Statements generate(std::mt19937& random, u32 depth) {
  const auto below = [&](u32 bound) { return static_cast<u32>(random() % bound); };
  constexpr Statement::Kind kKinds[] = {Statement::Kind::Compute, Statement::Kind::Compute,
                                        Statement::Kind::Compute, Statement::Kind::Guarded,
                                        Statement::Kind::Store,   Statement::Kind::Load,
                                        Statement::Kind::Leave,   Statement::Kind::If,
                                        Statement::Kind::If,      Statement::Kind::Loop};
  Statements statements(1 + below(6));
  for (Statement& statement : statements) {
    statement = {kKinds[below(depth < kDeepestNesting ? 10 : 7)],
                 &kOperations[below(std::size(kOperations))], below(kVariables), below(kVariables),
                 below(kVariables)};
    if (statement.kind >= Statement::Kind::If) statement.body = generate(random, depth + 1);
    if (statement.kind == Statement::Kind::If && below(2) == 0)
      statement.otherwise = generate(random, depth + 1);
  }
  return statements;
}

// `Leave` jumps to the end of the innermost loop, or of the kernel.
void write(const Statements& statements, u32 depth, const std::string& exit, std::string& ptx) {
  for (const auto& [kind, operation, target, left, right, body, otherwise] : statements) {
    const std::string label = fmt::format("L{}", ptx.size());
    if (kind == Statement::Kind::Guarded || kind == Statement::Kind::Leave ||
        kind == Statement::Kind::If) {
      ptx += fmt::format("setp.lt.u32 %p0, %r{}, %r{};\n", left, right);
    }
    if (kind == Statement::Kind::Guarded) ptx += "@%p0 ";
    if (kind <= Statement::Kind::Guarded) {
      ptx += fmt::format("{} %r{}, %r{}, %r{};\n", operation->mnemonic, target, left, right);
    }
    if (kind == Statement::Kind::Store) ptx += fmt::format("st.global.u32 [%bi], %r{};\n", left);
    if (kind == Statement::Kind::Load) ptx += fmt::format("ld.global.u32 %r{}, [%bi];\n", target);
    if (kind == Statement::Kind::Leave) ptx += fmt::format("@%p0 bra {};\n", exit);
    if (kind == Statement::Kind::If) {
      ptx += fmt::format("@!%p0 bra {}_else;\n", label);
      write(body, depth + 1, exit, ptx);
      ptx += fmt::format("bra {0}_end;\n{0}_else:\n", label);
      write(otherwise, depth + 1, exit, ptx);
      ptx += label + "_end:\n";
    }
    if (kind == Statement::Kind::Loop) {
      const u32 counter = kVariables + depth;
      ptx += fmt::format("and.b32 %r{}, %r{}, 3;\n{}:\n", counter, left, label);
      write(body, depth + 1, label + "_end", ptx);
      ptx += fmt::format(
          "sub.s32 %r{0}, %r{0}, 1;\nsetp.ge.s32 %p0, %r{0}, 0;\n@%p0 bra {1};\n{1}_end:\n",
          counter, label);
    }
  }
}

struct Thread {
  std::array<u32, kVariables> variables;
  u32 memory = 0;

  // False after a `Leave`.
  bool evaluate(const Statements& statements) {
    for (const auto& [kind, operation, target, left, right, body, otherwise] : statements) {
      const bool less = variables[left] < variables[right];
      if (kind == Statement::Kind::Compute || (kind == Statement::Kind::Guarded && less)) {
        variables[target] = operation->compute(variables[left], variables[right]);
      }
      if (kind == Statement::Kind::Store) memory = variables[left];
      if (kind == Statement::Kind::Load) variables[target] = memory;
      if (kind == Statement::Kind::Leave && less) return false;
      if (kind == Statement::Kind::If && !evaluate(less ? body : otherwise)) return false;
      for (u32 rounds = kind == Statement::Kind::Loop ? variables[left] % 4 + 1 : 0; rounds > 0;
           --rounds) {
        if (!evaluate(body)) break;
      }
    }
    return true;
  }
};

// Each thread has its variables side by side in `a`, and one word of `b`.
std::string ptx_of(const Statements& statements) {
  std::string ptx = fmt::format("mad.wide.u32 %d0, %i, {}, %a;\n", 4 * kVariables);
  for (u32 i = 0; i < kVariables; ++i) ptx += fmt::format("ld.u32 %r{}, [%d0+{}];\n", i, 4 * i);
  write(statements, 0, "done", ptx);
  ptx += "done:\n";
  for (u32 i = 0; i < kVariables; ++i) ptx += fmt::format("st.u32 [%d0+{}], %r{};\n", 4 * i, i);
  return kernel_with(ptx);
}

TEST(RandomKernels, GiveWhatAPlainEvaluationGives) {
  for (u32 seed = 0; seed < 300; ++seed) {
    std::mt19937 random(seed);
    const Statements statements = generate(random, 0);
    Call call{.blocks = 1 + seed % 3, .threads = 1 + static_cast<u32>(random() % 100)};
    const u32 threads = call.blocks * call.threads;
    TestDevice::Words inputs;
    TestDevice::Words variables;
    TestDevice::Words memory;
    for (u32 i = 0; i < threads; ++i) {
      Thread thread;
      for (u32& variable : thread.variables) variable = static_cast<u32>(random()) >> random() % 32;
      inputs.insert(inputs.end(), thread.variables.begin(), thread.variables.end());
      thread.evaluate(statements);
      variables.insert(variables.end(), thread.variables.begin(), thread.variables.end());
      memory.push_back(thread.memory);
    }

    const std::string ptx = ptx_of(statements);
    SCOPED_TRACE(fmt::format("seed {}:\n{}", seed, ptx));
    for (const cpu::Options& options :
         {seed % 5 == 0 ? compiling(seed) : cpu::Options{},
          {.seed = seed,
           .checking = seed % 2 == 0 ? cpu::Checking::Off : cpu::Checking::Full,
           .trace = seed % 4 >= 2}}) {
      TestDevice test(options);
      call.a = test.upload(inputs);
      call.b = test.zeros(threads);
      ASSERT_EQ(test.run(test.load(ptx), call), cudaSuccess);
      ASSERT_EQ(test.download(call.a, inputs.size()), variables);
      ASSERT_EQ(test.download(call.b, threads), memory);
      ASSERT_TRUE(test.findings.empty()) << test.findings.front().message;
    }
  }
}

}  // namespace
}  // namespace stages::test
