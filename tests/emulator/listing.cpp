#include "listing.hpp"

#include <bit>
#include <sstream>

namespace kiln::test {
namespace {

template <class T, class Written = std::int64_t>
T next(std::istream& in) {
  Written number{};
  in >> number;
  return static_cast<T>(number);
}

ir::Operand next_operand(std::istream& in, ir::Kernel& kernel) {
  const ir::Operand operand{{next<ir::Scalar>(in), next<std::uint8_t>(in), next<ir::Space>(in)},
                            next<std::int32_t>(in),
                            next<std::int64_t>(in),
                            std::bit_cast<double>(next<std::uint64_t, std::uint64_t>(in))};
  if (!operand.is_literal()) kernel.registers.at(operand.id) = operand.type;
  return operand;
}

ir::Instruction next_instruction(std::istream& in, ir::Kernel& kernel) {
  ir::Instruction i{
      .op = next<ir::Op>(in), .immediate = next<std::int64_t>(in), .cache = next<ir::Cache>(in)};
  for (auto* list : {&i.results, &i.operands}) {
    for (int left = next<int>(in); left > 0; --left) list->push_back(next_operand(in, kernel));
  }
  std::getline(in.ignore(), i.text);
  return i;
}

}  // namespace

std::map<std::string, ir::Kernel> read_listing(const std::string& text) {
  std::map<std::string, ir::Kernel> kernels;
  std::istringstream in(text);
  std::string name;
  for (std::string word; in >> word;) {
    if (word == "kernel") in >> name;
    ir::Kernel& kernel = kernels[name];
    if (word == "kernel") {
      in >> kernel.threads >> kernel.shared_bytes;
      kernel.registers.resize(next<std::size_t>(in), {.lanes = 0});
    } else if (word == "parameter") {
      kernel.parameters.push_back({.value = next_operand(in, kernel)});
    } else if (word == "shared") {
      kernel.shared.push_back({.pointer = next_operand(in, kernel), .byte_offset = next<int>(in)});
    } else {
      kernel.body.push_back(next_instruction(in, kernel));
    }
  }
  return kernels;
}

}  // namespace kiln::test
