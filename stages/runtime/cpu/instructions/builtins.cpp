#include "stages/runtime/cpu/instructions/builtins.hpp"

#include <fmt/ranges.h>

#include "stages/runtime/cpu/instructions/builtin_call.hpp"

namespace stages::cpu {
namespace {

// On a GPU, the blocks that are resident when an assertion fails go on to report their own.
constexpr u64 kBlocksAfterAssertion = 128;

// printf's arguments lie one after another in memory, each aligned to its size.
class Formatter {
 public:
  Formatter(const BuiltinCall& call, std::string& output)
      : call_(call), output_(output), next_(call.argument(1)) {}

  // Returns the number of arguments, as the device's printf does.
  int format(std::string_view text) {
    while (!text.empty()) {
      const std::size_t percent = std::min(text.find('%'), text.size());
      output_ += text.substr(0, percent);
      text.remove_prefix(percent);
      if (text.empty()) break;
      const std::size_t last = text.find_first_not_of("#-+ 0123456789.*hlLjzt", 1);
      const std::string_view specification = text.substr(0, std::min(last, text.size() - 1) + 1);
      convert(std::string(specification));
      text.remove_prefix(specification.size());
    }
    return count_;
  }

 private:
  static constexpr int kMostArguments = 32;

  // What to write in place of a format that the host's printf has and the device's lacks.
  static const char* replacement_for(std::string_view specification) {
    if (specification.contains(".*")) return "Write the precision as a number";
    if (specification.contains("hh")) return "Drop the hh, and cast the argument";
    if (specification.find_first_of("jzt") != std::string_view::npos)
      return "Write ll in place of that letter, as in %llu, and cast the argument to long long";
    return nullptr;
  }

  template <class T>
  T take() {
    if (count_ == kMostArguments) {
      call_.report(
          "bad_format",
          "gives printf more than 32 arguments, and a GPU prints garbage for the rest. Split the "
          "call in two.");
      return {};
    }
    ++count_;
    next_ = round_up(next_, sizeof(T)) + sizeof(T);
    return call_.read<T>(next_ - sizeof(T));
  }

  template <class T>
  void append(const std::string& specification, T value) {
    const int length = std::snprintf(nullptr, 0, specification.c_str(), value);
    if (length <= 0) return;
    output_.resize(output_.size() + length);
    std::snprintf(&output_[output_.size() - length], length + 1, specification.c_str(), value);
  }

  void convert(std::string specification) {
    if (const char* replacement = replacement_for(specification)) {
      call_.report("bad_format",
                   fmt::format("calls printf with {}, which the device's printf lacks. A GPU "
                               "prints garbage for it and for all that follows. {}.",
                               specification, replacement));
      output_ += specification;
      garbled_ = true;
      return;
    }
    if (garbled_) {
      output_ += specification;
      return;
    }
    for (std::size_t star = 0; (star = specification.find('*')) != std::string::npos;) {
      specification.replace(star, 1, std::to_string(take<s32>()));
    }
    const char conversion = specification.back();
    const bool wide = specification.contains('l');
    const auto is_one_of = [&](std::string_view letters) { return letters.contains(conversion); };
    if (is_one_of("fFeEgGaAsc"))
      std::erase_if(specification, [](char c) { return (c | 32) == 'l'; });

    if (is_one_of("fFeEgGaA")) {
      append(specification, take<f64>());
    } else if (conversion == 'p' || (wide && is_one_of("diouxX"))) {
      append(specification, take<u64>());
    } else if (is_one_of("diouxXc")) {
      append(specification, take<u32>());
    } else if (conversion == 's') {
      const std::size_t dot = specification.find('.');
      const std::size_t most =
          dot == std::string::npos ? dot : std::strtoul(&specification[dot + 1], nullptr, 10);
      const u64 address = take<u64>();
      append(specification, address == 0 ? "(null)" : call_.read_string(address, most).c_str());
    } else {
      output_ += specification == "%%" ? "%" : specification;
    }
  }

  const BuiltinCall& call_;
  std::string& output_;
  u64 next_;
  int count_ = 0;
  bool garbled_ = false;
};

void device_printf(const Op& op, Warp& warp, Mask lanes) {
  std::string output;
  for (const int lane : Lanes{lanes}) {
    const BuiltinCall call(op, warp, lane);
    const u64 format = call.argument(0);
    call.give(format == 0 ? -1 : Formatter(call, output).format(call.read_string(format)));
  }
  warp.block().grid().print(op, warp, stdout, std::move(output));
}

void device_assert(const Op& op, Warp& warp, Mask lanes) {
  Block& block = warp.block();
  std::string output;
  for (const int lane : Lanes{lanes}) {
    const BuiltinCall call(op, warp, lane);
    const std::string condition = call.read_string(call.argument(0));
    output += fmt::format("{}:{}: {}: block: [{}], thread: [{}] Assertion `{}` failed.\n",
                          call.read_string(call.argument(1)), call.argument(2),
                          call.read_string(call.argument(3)), fmt::join(block.position(), ","),
                          fmt::join(warp.thread(lane), ","), condition);
    if (block.grid().failed()) continue;
    block.grid().fail({cudaErrorAssert, finding_at(op, warp, lane, "assertion",
                                                   fmt::format("fails assert({}).", condition))},
                      block.index() + kBlocksAfterAssertion);
  }
  block.grid().print(op, warp, stderr, std::move(output));
  warp.exit(lanes);
}

void device_malloc(const Op& op, Warp& warp, Mask lanes) {
  for (const int lane : Lanes{lanes}) {
    const BuiltinCall call(op, warp, lane);
    call.give(warp.block().grid().machine().heap.allocate(call.argument(0)));
  }
}

void device_free(const Op& op, Warp& warp, Mask lanes) {
  for (const int lane : Lanes{lanes}) {
    const u64 address = BuiltinCall(op, warp, lane).argument(0);
    if (address == 0 || warp.block().grid().machine().heap.release(address)) continue;
    throw Fault{cudaErrorLaunchFailure,
                finding_at(op, warp, lane, "use_after_free",
                           fmt::format("frees {:#x}, which is already free or did not come from "
                                       "malloc in a kernel. Free each block once.",
                                       address))};
  }
}

}  // namespace

Builtin find_builtin(std::string_view name) {
  static constexpr std::pair<std::string_view, Builtin> kBuiltins[] = {
      {"vprintf", device_printf},
      {"__assertfail", device_assert},
      {"malloc", device_malloc},
      {"free", device_free}};
  for (const auto& [known, builtin] : kBuiltins) {
    if (known == name) return builtin;
  }
  return find_device_runtime_function(name);
}

bool is_device_runtime(std::string_view name) {
  return name.starts_with("__cudaCDP") || name.starts_with("cudaLaunchDevice") ||
         name.starts_with("cudaGetParameterBuffer");
}

}  // namespace stages::cpu
