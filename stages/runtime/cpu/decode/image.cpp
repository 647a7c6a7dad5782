#include "stages/runtime/cpu/decode/image.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>

#include "stages/runtime/cpu/base/finding.hpp"

namespace stages::cpu {
namespace {

u64 allocate_variable(const ptx::Variable& variable, AddressSpace& memory) {
  const bool constant = variable.space == ptx::Space::Constant;
  if (!constant && variable.space != ptx::Space::Global) return 0;
  if (variable.linkage == ptx::Linkage::External) return 0;
  const Memory kind = constant           ? Memory::Constant
                      : variable.managed ? Memory::Managed
                                         : Memory::Device;
  Allocation* allocation = memory.allocate(kind, variable.bytes);
  if (allocation == nullptr) {
    throw Unsupported{{.message = fmt::format("This machine has no room for the {} bytes of {}.",
                                              variable.bytes, demangled(variable.name))}};
  }
  allocation->variable = variable.name;
  allocation->allocator.clear();  // no call of the user's made it
  return allocation->address;
}

}  // namespace

bool Symbol::defined() const {
  return function != nullptr ? function->defined : variable->linkage != ptx::Linkage::External;
}

Image::Image(std::vector<Unit> units, AddressSpace& memory) : units_(std::move(units)) {
  for (const Unit& unit : units_) {
    own_.emplace_back();
    for (const ptx::Variable& variable : unit.module.variables) {
      define(variable.name, {&unit, &variable, nullptr, allocate_variable(variable, memory)});
    }
    for (const ptx::Function& function : unit.module.functions) {
      define(function.name, {&unit, nullptr, &function, memory.reserve_function_address()});
    }
    for (const auto& [alias, name] : unit.module.aliases) {
      if (const Symbol* symbol = resolve(unit, name)) define(alias, *symbol);
    }
  }
  initialise_variables(memory);
}

void Image::define(const std::string& name, const Symbol& symbol) {
  const Symbol* const stored = &symbols_.emplace_back(symbol);
  const Symbol*& own = own_.back()[name];
  if (own == nullptr || symbol.defined()) own = stored;
  if (!symbol.defined() || symbol.linkage() == ptx::Linkage::Internal) return;
  const Symbol*& exported = exported_[name];
  if (exported == nullptr || symbol.linkage() == ptx::Linkage::Visible) exported = stored;
}

const Symbol* Image::resolve(const Unit& unit, std::string_view name) const {
  const Table& own = own_[&unit - units_.data()];
  const auto declared = own.find(name);
  if (declared == own.end()) return nullptr;
  if (declared->second->linkage() == ptx::Linkage::Internal) return declared->second;
  const auto exported = exported_.find(name);
  return exported == exported_.end() ? declared->second : exported->second;
}

const Symbol* Image::find(std::string_view name) const {
  if (const auto exported = exported_.find(name); exported != exported_.end()) {
    return exported->second;
  }
  for (const Unit& unit : units_) {
    const Symbol* symbol = resolve(unit, name);
    if (symbol != nullptr && symbol->defined()) return symbol;
  }
  return nullptr;
}

const Symbol* Image::kernel_at(u64 address) const {
  const auto found = std::ranges::find(symbols_, address, &Symbol::address);
  return found != symbols_.end() && found->function != nullptr && found->function->is_kernel
             ? &*found
             : nullptr;
}

std::vector<const Symbol*> Image::functions_with_address_taken() const {
  std::vector<const Symbol*> functions;
  for (const Unit& unit : units_) {
    const auto note = [&](std::string_view name) {
      const Symbol* symbol = resolve(unit, name);
      if (symbol != nullptr && symbol->function != nullptr && !symbol->function->is_kernel) {
        functions.push_back(symbol);
      }
    };
    for (const ptx::Variable& variable : unit.module.variables) {
      if (!variable.initialiser) continue;
      for (const ptx::Relocation& address : variable.initialiser->relocations) note(address.symbol);
    }
    for (const ptx::Function& function : unit.module.functions) {
      for (const ptx::Instruction& instruction : function.instructions) {
        if (instruction.opcode() == "call") continue;
        for (const ptx::Operand& operand : instruction.operands) {
          if (operand.kind == ptx::Operand::Kind::Symbol) note(operand.name);
        }
      }
    }
  }
  return functions;
}

void Image::initialise_variables(const AddressSpace& memory) const {
  for (const Symbol& symbol : symbols_) {
    if (symbol.variable == nullptr || symbol.address == 0) continue;
    if (!symbol.variable->initialiser) continue;
    const auto& [bytes, relocations] = *symbol.variable->initialiser;
    std::byte* const host = memory.find(symbol.address)->host;
    std::memcpy(host, bytes.data(), std::min<u64>(bytes.size(), symbol.variable->bytes));
    for (const ptx::Relocation& relocation : relocations) {
      const Symbol* target = resolve(*symbol.unit, relocation.symbol);
      if (target == nullptr || target->address == 0) {
        refuse(fmt::format("the address of {} in the initialiser of {}",
                           demangled(relocation.symbol), demangled(symbol.variable->name)));
      }
      const u64 address = (target->address + relocation.addend) >> (8 * relocation.first_byte);
      std::memcpy(host + relocation.offset, &address, relocation.bytes);
    }
  }
}

}  // namespace stages::cpu
