#pragma once

#include <string>
#include <string_view>

namespace stages::protocol {

// How the kernel compiler hands over machine code: a checksum, a line break, and the code. That
// starts with its one function, and can run at any address that is a multiple of a page.
inline std::string pack_code(std::string_view code) {
  return std::to_string(std::hash<std::string_view>()(code)) + '\n' + std::string(code);
}

// Empty if the code is incomplete or damaged.
inline std::string_view unpack_code(std::string_view packed) {
  const std::string_view code = packed.substr(packed.find('\n') + 1);
  return pack_code(code) == packed ? code : std::string_view();
}

}  // namespace stages::protocol
