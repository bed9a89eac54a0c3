// Drivers and the system's loader read a binary that is cut short beyond its end, and crash.
#pragma once

#include <elf.h>

#include <algorithm>
#include <cstring>
#include <span>

#include "fail.hpp"

namespace kiln {

/// The least size of the ELF file that begins with these bytes; 0 if they begin no ELF file.
inline std::uint64_t least_elf_size(std::span<const std::byte> start) {
  if (start.size() < SELFMAG || std::memcmp(start.data(), ELFMAG, SELFMAG) != 0) return 0;
  Elf64_Ehdr header{};
  std::memcpy(&header, start.data(), std::min(start.size(), sizeof header));
  if (header.e_ident[EI_CLASS] == ELFCLASS32) return sizeof(Elf32_Ehdr);
  const auto table_end = [](std::uint64_t offset, std::uint64_t count, std::uint64_t entry_size) {
    return std::max(offset, offset + count * entry_size);  // The sum wraps if the offset is wild.
  };
  return std::max<std::uint64_t>({sizeof header,
                                  table_end(header.e_shoff, header.e_shnum, header.e_shentsize),
                                  table_end(header.e_phoff, header.e_phnum, header.e_phentsize)});
}

inline void check_whole_elf(std::span<const std::byte> code, std::string_view kind) {
  if (const std::uint64_t needed = least_elf_size(code); needed > code.size())
    reject("the {} is cut short: it has {} of {} bytes", kind, code.size(), needed);
}

}  // namespace kiln
