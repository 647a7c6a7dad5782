#pragma once

#include <deque>
#include <string>
#include <unordered_map>
#include <vector>

#include "stages/runtime/cpu/ir/program.hpp"
#include "stages/runtime/cpu/memory/address_space.hpp"

namespace stages::cpu {

// A variable or a function of a Unit.
struct Symbol {
  const Unit* unit = nullptr;
  const ptx::Variable* variable = nullptr;
  const ptx::Function* function = nullptr;
  u64 address = 0;  // not for shared variables, which each kernel lays out for itself

  ptx::Linkage linkage() const {
    return variable != nullptr ? variable->linkage : function->linkage;
  }
  bool defined() const;
};

// The PTX files of one device link, with their names resolved and their variables in memory.
// Without -rdc that is a single file.
class Image {
 public:
  Image(std::vector<Unit> units, AddressSpace& memory);

  // What the name means within a unit: the definition, or else a declaration. Null if neither.
  const Symbol* resolve(const Unit& unit, std::string_view name) const;
  // A definition, by the name under which the host registered it.
  const Symbol* find(std::string_view name) const;
  const Symbol* kernel_at(u64 address) const;  // or null
  // What a call through a pointer can reach.
  std::vector<const Symbol*> functions_with_address_taken() const;
  void initialise_variables(const AddressSpace& memory) const;

 private:
  using Table = std::unordered_map<std::string_view, const Symbol*>;

  void define(const std::string& name, const Symbol& symbol);

  std::vector<Unit> units_;
  std::deque<Symbol> symbols_;
  std::vector<Table> own_;  // by unit
  Table exported_;
};

}  // namespace stages::cpu
