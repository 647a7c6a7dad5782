#include "tests/stages/runtime/device/support/harness.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <thread>

#include "stages/formats/ptx/parser.hpp"
#include "tests/support/workspace.hpp"

namespace stages::test {

using cpu::u32;
using cpu::u64;

std::string kernel_with(std::string_view body, std::string_view declarations) {
  return fmt::format(R"(.version 8.0
.target sm_80
.address_size 64
{}
.visible .entry k(.param .u64 pa, .param .u64 pb, .param .u32 pn) {{
  .reg .b32 %r<16>, %n, %t, %i, %block, %size;
  .reg .b64 %d<8>, %a, %b, %ai, %bi;
  .reg .pred %p<8>;
  ld.param.u64 %a, [pa];
  ld.param.u64 %b, [pb];
  ld.param.u32 %n, [pn];
  mad.lo.u32 %t, %tid.y, %ntid.x, %tid.x;
  mov.u32 %block, %ctaid.x;
  mul.lo.u32 %size, %ntid.x, %ntid.y;
  mad.lo.u32 %i, %block, %size, %t;
  mad.wide.u32 %ai, %i, 4, %a;
  mad.wide.u32 %bi, %i, 4, %b;
{}
  ret;
}}
)",
                     declarations, body);
}

cpu::Options compiling(u64 seed, const std::string& processor) {
  return {.seed = seed,
          .native = {cpu::Tier::Compiled, build_path("lib/cudastages/cudastages-compile"), "",
                     processor}};
}

const cpu::Program& TestDevice::load(std::string_view ptx, std::string_view kernel) {
  return decode(load_image(ptx), kernel);
}

const cpu::Image& TestDevice::load_image(std::string_view ptx) {
  std::vector<cpu::Unit> units;
  units.push_back({ptx::parse(ptx), "test.ptx"});
  return images_.emplace_back(std::move(units), device.machine().memory);
}

const cpu::Program& TestDevice::decode(const cpu::Image& image, std::string_view kernel) {
  const cpu::Symbol* const symbol = image.find(kernel);
  if (symbol == nullptr) throw std::invalid_argument(fmt::format("no kernel is named {}", kernel));
  return *programs_.emplace_back(device.decode(image, *symbol));
}

u64 TestDevice::allocate(u64 words) {
  return device.machine().memory.allocate(cpu::Memory::Device, 4 * words)->address;
}

u64 TestDevice::upload(const Words& words) {
  const u64 address = allocate(words.size());
  const u64 bytes = 4 * words.size();
  std::memcpy(device.machine().memory.host_range(address, bytes), words.data(), bytes);
  device.note_fill({}, address, bytes);
  return address;
}

TestDevice::Words TestDevice::download(u64 address, u64 words) {
  Words copy(words);
  std::memcpy(copy.data(), device.machine().memory.host_range(address, 4 * words), 4 * words);
  return copy;
}

std::unique_ptr<cpu::Grid> TestDevice::start(const cpu::Program& program, Call call) {
  auto& parameters = parameters_.emplace_back(std::array{call.a, call.b, call.n});
  if (call.command.number == 0) call.command.number = parameters_.size();
  if (program.uses_heap) device.machine().heap.prepare(device.machine().memory);
  return device.start(
      {.program = program,
       .grid = {call.blocks, 1, 1},
       .block = {call.threads, call.rows, 1},
       .dynamic_shared_bytes = call.shared_bytes,
       .parameters = std::as_writable_bytes(std::span(parameters)).first(program.parameter_bytes),
       .command = std::move(call.command),
       .watched = call.watched});
}

cudaError_t TestDevice::run(const cpu::Program& program, const Call& call) {
  return finish(*start(program, call));
}

cudaError_t TestDevice::finish(cpu::Grid& grid) {
  const auto work = [&](int worker) {
    while (grid.step(worker) != cpu::Progress::Done) continue;
  };
  std::vector<std::jthread> others;
  for (int worker = 1; worker < device.machine().options.workers; ++worker) {
    others.emplace_back(work, worker);
  }
  work(0);
  others.clear();
  compiled_blocks += grid.compiled_blocks();
  return grid.error();
}

void TestDevice::report(const cpu::Finding& finding) {
  const std::scoped_lock lock(mutex_);
  const auto is_same = [&](const cpu::Finding& old) {
    return old.kind == finding.kind && old.severity == finding.severity &&
           std::ranges::is_permutation(old.locations, finding.locations);
  };
  if (std::ranges::none_of(findings, is_same)) findings.push_back(finding);
}

}  // namespace stages::test
