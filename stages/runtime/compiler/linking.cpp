#include "stages/runtime/compiler/linking.hpp"
#include <llvm/Object/ELFObjectFile.h>
#include <cstring>
#include <map>

namespace stages::compiler {

std::string link_alone(std::string_view object) {
  using namespace llvm::object;
  const llvm::ExitOnError checked("cudastages-compile: ");
  const auto file = checked(ObjectFile::createELFObjectFile({object, "kernel"}));
  std::string image;
  std::map<SectionRef, std::size_t> places;
  for (const bool code : {true, false}) {
    for (const SectionRef& section : file->sections()) {
      if (section.isText() != code || !(code || checked(section.getName()).starts_with(".rodata")))
        continue;
      image.resize(places[section] = llvm::alignTo(image.size(), section.getAlignment()));
      image += checked(section.getContents());
    }
  }
  for (const SectionRef& section : file->sections()) {
    const auto changed = checked(section.getRelocatedSection());
    if (changed == file->section_end() || !places.contains(*changed)) continue;
    for (const ELFRelocationRef relocation : section.relocations()) {
      const SymbolRef symbol = *relocation.getSymbol();
      const auto holder = checked(symbol.getSection());
      if (relocation.getType() != llvm::ELF::R_X86_64_PC32 || holder == file->section_end() ||
          !places.contains(*holder))
        checked(llvm::createStringError("the code refers to " + checked(symbol.getName())));
      const std::size_t at = places[*changed] + relocation.getOffset();
      const auto distance = static_cast<std::int32_t>(places[*holder] + checked(symbol.getValue()) +
                                                      checked(relocation.getAddend()) - at);
      std::memcpy(&image[at], &distance, sizeof distance);
    }
  }
  return image;
}

}  // namespace stages::compiler
