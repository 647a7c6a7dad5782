#include "stages/runtime/cpu/cudart/transfer.hpp"

#include <cstring>

namespace stages::cpu {
namespace {

// An asynchronous copy from pageable memory takes this much with it. For more, the host waits.
constexpr u64 kMostStagedBytes = 64 << 10;

bool is_empty(cudaExtent extent) {
  return extent.width == 0 || extent.height == 0 || extent.depth == 0;
}

Corner moved(Corner corner, cudaPos by) {
  corner.address += by.x + by.y * corner.pitch + by.z * corner.slice_pitch;
  return corner;
}

[[noreturn]] void fail_for_size(const Allocation& allocation, u64 address, u64 bytes,
                                std::string_view role) {
  const u64 offset = address - allocation.address;
  const bool is_multiple = offset == 0 && allocation.bytes > 0 && bytes % allocation.bytes == 0;
  const u64 factor = is_multiple ? bytes / allocation.bytes : 0;
  fail(cudaErrorInvalidValue, "The call asks for {} bytes{}, but the {} is {}. {}", bytes,
       offset == 0 ? "" : fmt::format(" from offset {}", static_cast<s64>(offset)), role,
       allocation.description(),
       factor == 4 || factor == 8 ? fmt::format("That is {} times as much: either the allocation's "
                                                "size lacks sizeof, or this size has it twice.",
                                                factor)
                                  : "Make the two sizes agree; both count bytes.");
}

// The allocation that holds one side of a copy. Null for pageable memory.
const Allocation* locate(const Context& state, Corner corner, cudaExtent extent,
                         std::string_view role) {
  const Allocation* const allocation = state.machine.memory.find(corner.address);
  if (corner.address == 0)
    fail(cudaErrorInvalidValue, "The {} is a null pointer. Allocate it first.", role);
  if (allocation == nullptr && is_device_address(corner.address)) {
    fail(cudaErrorInvalidValue, "The {} {}.", role,
         state.machine.memory.find_freed(corner.address) != nullptr
             ? "has been freed"
             : "lies outside every allocation");
  }
  if (allocation != nullptr && !allocation->holds(corner.address, corner.span(extent)))
    fail_for_size(*allocation, corner.address, corner.span(extent), role);
  return allocation;
}

[[noreturn]] void fail_for_host_pointer(const Context& state, u64 address, std::string_view role) {
  if (const auto variable = state.variable_at(address)) {
    fail(
        cudaErrorInvalidValue,
        "The {} is the device variable {}, and host code cannot use its name as a pointer. Use "
        "cudaMemcpyToSymbol or cudaMemcpyFromSymbol, or get its address with cudaGetSymbolAddress.",
        role, *variable);
  }
  fail(cudaErrorInvalidValue,
       "The {} must be device memory, and it is host memory. Pass the pointer that "
       "cudaMalloc gave, without an & before it.",
       role);
}

// Addresses say where they point, so a device pointer passes where the kind names the host. The
// reverse is an error.
void check_direction(const Context& state, const Copy& copy, const Allocation* target,
                     const Allocation* source, cudaMemcpyKind kind) {
  const bool both = kind == cudaMemcpyDeviceToDevice;
  const bool bad_target = target == nullptr && (both || kind == cudaMemcpyHostToDevice);
  const bool bad_source = source == nullptr && (both || kind == cudaMemcpyDeviceToHost);
  if (!bad_target && !bad_source) return;
  const u64 address = bad_target ? copy.to.address : copy.from.address;
  if ((target == nullptr && source == nullptr) || state.variable_at(address))
    fail_for_host_pointer(state, address, bad_target ? "destination" : "source");
  const char* const fitting_kind = bad_target ? "cudaMemcpyDeviceToHost" : "cudaMemcpyHostToDevice";
  throw Failure{
      cudaErrorInvalidValue,
      fmt::format("The destination is {} memory and the source is {} memory, which is not what the "
                  "direction says. {} {}.",
                  bad_target ? "host" : "device", bad_target ? "device" : "host",
                  both ? "Use" : "The destination comes first: swap the two pointers, or use",
                  fitting_kind),
      true};
}

std::vector<std::byte> staged_source(const Copy& copy) {
  std::vector<std::byte> bytes;
  for_each_row(copy.size, [&](u64 y, u64 z) {
    const auto* const row = static_cast<const std::byte*>(pointer_to(copy.from.row(y, z)));
    bytes.insert(bytes.end(), row, row + copy.size.width);
  });
  return bytes;
}

// 0x3f3f3f3f, 0x7f7f and -1 mean what they say, because all their bytes are the same.
void check_fill_value(int value) {
  const u32 stored = static_cast<u8>(value) * 0x01010101U;
  const bool is_meant = (value >= INT8_MIN && value <= UINT8_MAX) ||
                        static_cast<u32>(value) == stored || value == static_cast<u16>(stored);
  if (is_meant || !settings().options.checks()) return;
  journal::add_finding(
      {.kind = "bad_argument",
       .message =
           fmt::format("{} sets bytes, and {} does not fit into a byte. Every byte becomes "
                       "{:#04x}, so every int becomes {}. Fill the array in a kernel, or copy "
                       "it from the host.",
                       function_called(), value, static_cast<u8>(value), static_cast<s32>(stored)),
       .caller = caller()});
}

}  // namespace

Corner corner_in(const cudaPitchedPtr& memory, cudaPos position, cudaExtent extent) {
  if (is_empty(extent)) return {};
  if (position.x + extent.width > memory.pitch) {
    fail(cudaErrorInvalidPitchValue,
         "A row has {} bytes, and the pitch is only {}. Both count bytes.",
         position.x + extent.width, memory.pitch);
  }
  require(extent.depth == 1 || position.y + extent.height <= memory.ysize);
  return moved({address_of(memory.ptr), memory.pitch, memory.pitch * memory.ysize}, position);
}

Corner corner_in(const Array& array, cudaPos position, cudaExtent extent) {
  if (position.x + extent.width > array.pitch() || position.y + extent.height > array.rows() ||
      position.z + extent.depth > array.slices()) {
    fail(cudaErrorInvalidValue,
         "The copy does not fit into the array, which has {} rows of {} bytes.", array.rows(),
         array.pitch());
  }
  return moved({array.address, array.pitch(), array.pitch() * array.rows()}, position);
}

Corner in_symbol(Context& state, const void* symbol, size_t offset, size_t bytes) {
  const Allocation& variable = state.variable(symbol);
  if (bytes > 0 && !variable.holds(variable.address + offset, bytes)) {
    fail(cudaErrorInvalidValue,
         "The call asks for {} bytes from offset {} of {}. Both numbers count bytes.", bytes,
         offset, variable.description());
  }
  return {variable.address + offset};
}

// Where an array takes part, the width and both positions count its elements. The manual says that
// a pointer's position counts bytes, but NVIDIA's runtime scales that too.
Copy sides_of(Context& state, const cudaMemcpy3DParms& box) {
  const auto* const array = box.srcArray != nullptr ? box.srcArray : box.dstArray;
  const u64 element = array != nullptr ? texel_bytes(state.arrays.at(array).format) : 1;
  const cudaExtent extent{box.extent.width * element, box.extent.height, box.extent.depth};
  const auto corner = [&](cudaArray_t handle, const cudaPitchedPtr& memory, cudaPos position) {
    require((handle == nullptr) != (memory.ptr == nullptr));
    require(handle != nullptr ? std::cmp_equal(texel_bytes(state.arrays.at(handle).format), element)
                              : memory.ysize == 0 || extent.height <= memory.ysize);
    position.x *= element;
    if (handle == nullptr) return corner_in(memory, position, extent);
    return corner_in(state.arrays.at(handle), position, extent);
  };
  return {corner(box.dstArray, box.dstPtr, box.dstPos),
          corner(box.srcArray, box.srcPtr, box.srcPos), extent};
}

Copy checked_copy(Context& state, Corner to, Corner from, cudaExtent extent, cudaMemcpyKind kind) {
  require(kind >= cudaMemcpyHostToHost && kind <= cudaMemcpyDefault,
          cudaErrorInvalidMemcpyDirection);
  require(!is_empty(extent));
  const Allocation* const target = locate(state, to, extent, "destination");
  const Allocation* const source = locate(state, from, extent, "source");
  Copy work{to, from, extent};
  check_direction(state, work, target, source, kind);
  for (const Allocation* side : {target, source}) {
    if (side != nullptr && side->kind == Memory::Heap)
      fail(cudaErrorInvalidValue,
           "Memory from malloc or new in a kernel cannot be copied. Allocate it with cudaMalloc.");
  }
  return work;
}

Memset checked_fill(Context& state, Corner to, cudaExtent extent, u32 value, u32 value_bytes) {
  require(!is_empty(extent));
  if (locate(state, to, extent, "destination") == nullptr)
    fail_for_host_pointer(state, to.address, "destination");
  return {to, extent, value, value_bytes};
}

void copy(Context& state, Corner to, Corner from, cudaExtent extent, cudaMemcpyKind kind,
          Ordering ordering) {
  auto* const stream = ordering.value_or(nullptr);
  const bool captured = state.captures.of(state.stream(stream).order) != nullptr;
  if (is_empty(extent)) return;
  Copy work = checked_copy(state, to, from, extent, kind);
  if (captured && !ordering) state.captures.allow_wait_for(state.stream(stream).order);
  if (captured) return void(state.submit(stream, std::move(work)));
  const Allocation* const target = state.machine.memory.find(to.address);
  const Allocation* const source = state.machine.memory.find(from.address);
  const auto is_host = [](const Allocation* side) {
    return side == nullptr || side->kind == Memory::Pinned || side->kind == Memory::Registered;
  };
  const bool returns_early = ordering
                                 ? target != nullptr && !(is_host(target) && is_host(source))
                                 : is_device_address(to.address) && is_device_address(from.address);
  // The host may reuse pageable memory as soon as even an asynchronous call returns.
  const bool stages = returns_early && source == nullptr && bytes_in(extent) <= kMostStagedBytes;
  if (stages) work.staged = staged_source(work);
  const Ticket ticket = state.submit(stream, std::move(work), !returns_early);
  if (!returns_early) return state.synchronise({ticket});
  if (source == nullptr && !stages) state.wait({ticket});
}

// cudaMemset returns early too, unless the host can see the memory.
void fill(Context& state, Corner to, int value, cudaExtent extent, Ordering ordering) {
  state.stream(ordering.value_or(nullptr));
  check_fill_value(value);
  if (is_empty(extent)) return;
  const bool returns_early = ordering || is_device_address(to.address);
  const Ticket ticket =
      state.submit(ordering.value_or(nullptr),
                   checked_fill(state, to, extent, static_cast<u8>(value), 1), !returns_early);
  if (!returns_early && ticket) state.synchronise({ticket});
}

}  // namespace stages::cpu
