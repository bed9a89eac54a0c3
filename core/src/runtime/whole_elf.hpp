#pragma once

#include <elf.h>

#include <algorithm>
#include <cstring>
#include <span>

#include "fail.hpp"

namespace kiln {

/// Drivers take no size, and would read a binary that is cut short beyond its end.
inline void check_whole_elf(std::span<const std::byte> code, std::string_view kind) {
  if (code.size() < SELFMAG || std::memcmp(code.data(), ELFMAG, SELFMAG) != 0) return;
  Elf64_Ehdr header{};
  std::memcpy(&header, code.data(), std::min(code.size(), sizeof header));
  const std::uint64_t needed = std::max<std::uint64_t>(
      {sizeof header, header.e_shoff + std::uint64_t{header.e_shnum} * header.e_shentsize,
       header.e_phoff + std::uint64_t{header.e_phnum} * header.e_phentsize});
  if (needed > code.size())
    reject("the {} is cut short: it has {} of {} bytes", kind, code.size(), needed);
}

}  // namespace kiln
