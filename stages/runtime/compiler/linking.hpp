#pragma once

#include <string>
#include <string_view>

namespace stages::compiler {

// Puts the code and the constants of an object file one after another, and fills in the distances
// between them. Ends the program if the code needs anything else.
std::string link_alone(std::string_view object);

}  // namespace stages::compiler
