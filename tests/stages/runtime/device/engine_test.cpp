// The device as a library: its IR, its launches and its observers, from PTX text to results.

#include <gmock/gmock.h>

#include <cstring>

#include "stages/runtime/cpu/engine/block.hpp"
#include "tests/stages/runtime/device/support/harness.hpp"

namespace stages::test {
namespace {

using cpu::Progress;
using cpu::u64;
using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;

constexpr const char* kSumUpToN = R"(
  mov.u32 %r0, 0;
  mov.u32 %r1, 0;
again:
  add.u32 %r1, %r1, 1;
  add.u32 %r0, %r0, %r1;
  setp.lt.u32 %p0, %r1, %n;
  @%p0 bra again;
  st.global.u32 [%ai], %r0;)";

constexpr const char* kWaitForA = R"(
wait:
  ld.volatile.global.u32 %r0, [%a];
  setp.eq.u32 %p0, %r0, 0;
  @%p0 bra wait;
  st.global.u32 [%bi], %r0;)";

TEST(Ir, HasTheFormsTheRegistersAndTheControlFlow) {
  TestDevice test;
  const cpu::Routine& kernel = test.load(kernel_with(kSumUpToN)).kernel();
  ASSERT_EQ(kernel.blocks.size(), 3);
  EXPECT_THAT(kernel.blocks[0].successors, ElementsAre(1));
  EXPECT_THAT(kernel.blocks[1].successors, ElementsAre(1, 2));

  const cpu::Op& increment = kernel.ops[kernel.blocks[1].first];
  EXPECT_EQ(increment.name, "add.u32");
  EXPECT_EQ(increment.instruction->text, "add.u32 %r1, %r1, 1");
  EXPECT_EQ(increment.form->result, cpu::Type::u32);
  EXPECT_EQ(increment.registers[0], increment.registers[1]);
  EXPECT_EQ(increment.registers[2], cpu::kNoRegister);

  const cpu::Op& store = kernel.ops[kernel.blocks[2].first];
  EXPECT_EQ(store.role, cpu::Role::Memory);
  EXPECT_EQ(store.access.space, cpu::Space::Global);
  EXPECT_TRUE(cpu::leads_to(kernel.ops, &increment, &store));
  EXPECT_TRUE(cpu::loop_around(kernel.ops, &increment, &store).empty());
}

TEST(Launch, GivesTheSameWithAnyNumberOfWorkers) {
  for (const int workers : {1, 3}) {
    TestDevice test({.workers = workers});
    const u64 a = test.zeros(50 * 70);
    const Call call{.blocks = 50, .threads = 70, .a = a, .n = 100};
    EXPECT_EQ(test.run(test.load(kernel_with(kSumUpToN)), call), cudaSuccess);
    EXPECT_THAT(test.download(a, 50 * 70), Each(5050));
  }
}

TEST(Launch, IsBlockedUntilTheValueArrivesAndSaysWhereItsThreadsAre) {
  TestDevice test;
  const Call call{.blocks = 2, .a = test.zeros(1), .b = test.zeros(64)};
  const auto grid = test.start(test.load(kernel_with(kWaitForA)), call);
  EXPECT_EQ(grid->step(0), Progress::Blocked);
  EXPECT_FALSE(grid->finished());
  EXPECT_EQ(grid->whereabouts().kind, "hang");
  EXPECT_THAT(grid->whereabouts().message, HasSubstr("waits for a value in memory"));

  std::memset(test.device.machine().memory.host_range(call.a, 1), 9, 1);
  EXPECT_EQ(test.finish(*grid), cudaSuccess);
  EXPECT_TRUE(grid->finished());
  EXPECT_THAT(test.download(call.b, 64), Each(9));
}

TEST(Launch, LetsABlockWaitForALaterOne) {
  TestDevice test;
  const Call call{.blocks = 8, .a = test.zeros(1), .b = test.zeros(256)};
  const std::string last_block_writes = R"(
    setp.eq.u32 %p1, %block, 7;
    @%p1 st.volatile.global.u32 [%a], 4;)";
  EXPECT_EQ(test.run(test.load(kernel_with(last_block_writes + kWaitForA)), call), cudaSuccess);
  EXPECT_THAT(test.download(call.b, 256), Each(4));
}

TEST(Launch, ThatNeverEndsYieldsAndCanBeStopped) {
  TestDevice test;
  const auto grid = test.start(test.load(kernel_with("forever: bra forever;")), {});
  EXPECT_EQ(grid->step(0), Progress::Yielded);
  grid->stop();
  EXPECT_EQ(grid->step(0), Progress::Done);
  EXPECT_TRUE(grid->finished());
}

TEST(Launch, EndsWithTheErrorOfItsFault) {
  struct Case {
    const char* body;
    cudaError_t error;
    const char* kind;
  };
  for (const auto& [body, error, kind] :
       {Case{"st.global.u32 [%b], 1;", cudaErrorIllegalAddress, "out_of_bounds"},
        {"st.global.u32 [%a+67108864], 1;", cudaErrorIllegalAddress, "out_of_bounds"},
        {"st.global.u32 [%a+400], 1;", cudaSuccess, "out_of_bounds"},
        {"st.global.u32 [%a+2], 1;", cudaErrorMisalignedAddress, "misaligned"},
        {"trap;", cudaErrorLaunchFailure, "trap"}}) {
    SCOPED_TRACE(body);
    TestDevice test;
    EXPECT_EQ(test.run(test.load(kernel_with(body)), {.a = test.zeros(100)}), error);
    ASSERT_EQ(test.findings.size(), 1);
    EXPECT_EQ(test.findings[0].kind, kind);
    EXPECT_THAT(test.findings[0].locations, ElementsAre(cpu::SourceLine{"test.ptx", 18}));
  }
}

TEST(Launch, RefusesAnInstructionOnlyWhenItIsReached) {
  TestDevice test;
  const auto& program = test.load(kernel_with(R"(
    setp.ne.u32 %p0, %n, 0;
    @%p0 barrier.cluster.arrive;)"));
  EXPECT_EQ(test.run(program, {.n = 0}), cudaSuccess);
  EXPECT_THROW(test.run(program, {.n = 1}), cpu::Unsupported);
}

// Counts blocks and barriers, and leaves after its first review if it is told to.
struct CountingSource : cpu::ObserverSource, cpu::Observer {
  explicit CountingSource(bool stays_to_the_end) : stays(stays_to_the_end) {}
  Observer* lend() override { return this; }
  void take_back(Observer& /*observer*/) override {}
  void warps_met(const cpu::Block& /*block*/, cpu::Mask /*warps*/) override { ++barriers; }
  bool goes_on_after(u64 /*instructions*/) override { return stays; }

  bool stays;
  int barriers = 0;
};

TEST(Observers, AreAListFromWhichOneCanLeave) {
  TestDevice test;
  const auto& program = test.load(kernel_with(R"(
    mov.u32 %r0, 0;
  again:
    bar.sync 0;
    add.u32 %r0, %r0, 1;
    setp.lt.u32 %p0, %r0, %n;
    @%p0 bra again;)"));
  const auto grid = test.start(program, {.threads = 64, .n = 10'000});
  for (const bool stays : {false, true})
    grid->add_observers(std::make_unique<CountingSource>(stays));
  test.finish(*grid);
  const auto barriers = [&](int index) {
    return static_cast<CountingSource&>(*grid->observer_sources()[index]).barriers;
  };
  EXPECT_GT(barriers(0), 0);
  EXPECT_LT(barriers(0), 10'000);
  EXPECT_EQ(barriers(1), 10'000);
}

}  // namespace
}  // namespace stages::test
