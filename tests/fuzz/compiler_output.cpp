// No log is an error or reports a negative count, and a binary that passes for whole holds the
// tables that its header points to.
#include "fuzz/target.hpp"
#include "nvidia/ptxas_report.hpp"
#include "runtime/whole_elf.hpp"

bool kiln::fuzz::compiler_output(const std::string& bytes) {
  const Resources used = nvidia::read_ptxas_report(bytes);
  for (const auto& count : {used.registers, used.spill_bytes, used.shared_bytes, used.local_bytes})
    require(count.value_or(0) >= 0);
  if (!bytes.starts_with(ELFMAG)) return used.registers.has_value();

  if (least_elf_size(std::as_bytes(std::span(bytes))) > bytes.size()) return false;
  if (bytes.at(EI_CLASS) == ELFCLASS32) return true;
  Elf64_Ehdr header{};
  require(bytes.copy(reinterpret_cast<char*>(&header), sizeof header) == sizeof header);
  const auto holds = [&](std::uint64_t offset, std::uint64_t count, std::uint64_t size) {
    return offset <= bytes.size() && count * size <= bytes.size() - offset;
  };
  require(holds(header.e_shoff, header.e_shnum, header.e_shentsize));
  require(holds(header.e_phoff, header.e_phnum, header.e_phentsize));
  return true;
}
