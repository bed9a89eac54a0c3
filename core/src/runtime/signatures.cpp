#include "runtime/signatures.hpp"

#include <cxxabi.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <boost/algorithm/string/erase.hpp>
#include <boost/algorithm/string/trim.hpp>
#include <cctype>
#include <cstdlib>
#include <memory>
#include <set>

namespace kiln {
namespace {

using backend::Parameter;

constexpr auto number_types = std::to_array<NumberType>({
    {"double", 8, true},         {"float", 4, true},        {"half", 2, true},
    {"__half", 2, true},         {"_Float16", 2, true},     {"__nv_bfloat16", 2, true},
    {"__hip_bfloat16", 2, true}, {"hip_bfloat16", 2, true}, {"bool", 1, false},
    {"char", 1, false},          {"signed char", 1, false}, {"unsigned char", 1, false},
    {"uchar", 1, false},         {"short", 2, false},       {"unsigned short", 2, false},
    {"ushort", 2, false},        {"int", 4, false},         {"unsigned int", 4, false},
    {"uint", 4, false},          {"long", 8, false},        {"unsigned long", 8, false},
    {"ulong", 8, false},         {"long long", 8, false},   {"unsigned long long", 8, false},
    {".f64", 8, true},           {".f32", 4, true},         {".f16", 2, true},
    {".u8", 1, false},           {".s8", 1, false},         {".u16", 2, false},
    {".s16", 2, false},          {".u32", 4, false},        {".s32", 4, false},
    {".u64", 8, false},          {".s64", 8, false},
});

bool is_in_word(char c) {
  return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_' || c == '$';
}

/// Takes a word, with any dot ahead of it, or another character. Empty at the end of the text.
std::string_view take_token(std::string_view& text) {
  const auto drop_through = [&](std::string_view end) {
    text.remove_prefix(std::min(text.find(end, 2), text.size() - end.size()) + end.size());
  };
  while (!text.empty()) {
    if (text.starts_with("//")) {
      drop_through("\n");
    } else if (text.starts_with("/*")) {
      drop_through("*/");
    } else if (std::isspace(static_cast<unsigned char>(text[0])) != 0) {
      text.remove_prefix(1);
    } else {
      const bool is_word = is_in_word(text[0]) || text[0] == '.';
      const std::string_view token(
          text.begin(),
          is_word ? std::find_if_not(text.begin() + 1, text.end(), is_in_word) : text.begin() + 1);
      text.remove_prefix(token.size());
      return token;
    }
  }
  return {};
}

/// Reads up to the closing parenthesis. In PTX a pointer is a 64-bit integer, unless it says
/// `.ptr`.
std::vector<Parameter> read_ptx_parameters(std::string_view text) {
  std::vector<Parameter> all;
  for (auto token = take_token(text); !token.empty() && token != ")"; token = take_token(text)) {
    if (token == ".param") all.emplace_back();
    if (all.empty()) continue;
    if (const NumberType* type = token[0] == '.' ? find_number_type(token) : nullptr) {
      const bool may_point = type->bytes == sizeof(void*) && !type->is_real;
      all.back() = {may_point ? Parameter::Kind::unknown : Parameter::Kind::value, type->bytes,
                    std::string(token)};
    }
    if (token == ".ptr") all.back() = {Parameter::Kind::pointer};
    if (token == "[") all.back() = {};  // An array stands for a struct.
  }
  return all;
}

/// From a type as the demangler writes it, such as "float const*".
Parameter to_parameter(std::string type) {
  for (const char* qualifier : {" const", " volatile", " restrict"})
    boost::erase_all(type, qualifier);
  boost::trim(type);
  if (type.ends_with('*')) {
    type.pop_back();
    return {Parameter::Kind::pointer, sizeof(void*), type};
  }
  const NumberType* number = find_number_type(type);
  if (number == nullptr) return {};  // A struct may hold just a pointer, and so take a buffer.
  return {Parameter::Kind::value, number->bytes, type};
}

std::string demangle(const std::string& name) {
  const std::unique_ptr<char, void (*)(void*)> text(
      abi::__cxa_demangle(name.c_str(), nullptr, nullptr, nullptr), std::free);
  return text ? text.get() : "";
}

/// Splits the parentheses with which a function's demangled name or type ends.
backend::ParameterList parameters_of_function(std::string_view function) {
  if (!function.ends_with(')')) return std::nullopt;
  if (function.ends_with("()")) return std::vector<Parameter>();
  std::vector<Parameter> all;
  int depth = 0;
  for (std::size_t end = function.size() - 1, i = end; i-- > 0;) {
    const char c = function[i];
    if (depth == 0 && (c == ',' || c == '(')) {
      all.insert(all.begin(), to_parameter(std::string(function.substr(i + 1, end - i - 1))));
      if (c == '(') return all;
      end = i;
    }
    if (c == ')' || c == '>') ++depth;
    if (c == '(' || c == '<') --depth;
  }
  return std::nullopt;
}

}  // namespace

const NumberType* find_number_type(std::string_view name) {
  const auto* found = std::ranges::find(number_types, name, &NumberType::name);
  return found != number_types.end() ? found : nullptr;
}

backend::ParameterList parameters_in_ptx(std::string_view ptx, std::string_view kernel) {
  for (auto token = take_token(ptx); !token.empty(); token = take_token(ptx)) {
    if (token != ".entry" || take_token(ptx) != kernel) continue;
    return take_token(ptx) == "(" ? read_ptx_parameters(ptx) : std::vector<Parameter>();
  }
  return std::nullopt;
}

std::vector<std::string> kernels_named_in(std::string_view source) {
  std::set<std::string> names;
  bool is_kernel = false;
  bool is_template = false;
  std::string_view last;
  for (auto token = take_token(source); !token.empty(); token = take_token(source)) {
    if (token == "__global__") is_kernel = true;
    if (token == "template") is_template = true;
    if (token == ";" || token == "{" || token == "}") is_kernel = is_template = false;
    // Attributes, such as __launch_bounds__, have parentheses too.
    if (is_kernel && token == "(" && std::isalpha(static_cast<unsigned char>(last[0])) != 0) {
      if (!is_template) names.emplace(last);
      is_kernel = false;
    }
    last = token;
  }
  return {names.begin(), names.end()};
}

std::string signature_probe(std::span<const std::string> kernels) {
  // `::name` finds a name of this namespace only if the source declares none. NVRTC takes no
  // variable of the host but a constant.
  std::string probe = "\n\nnamespace kiln_absent {}\nusing namespace kiln_absent;\n";
  for (const std::string& name : kernels) {
    probe += fmt::format(
        "namespace kiln_absent {{ constexpr int {0} = 0; }}\n"
        "template <class> __global__ void kiln_type_of_{0}() {{}}\n"
        "template __global__ void kiln_type_of_{0}<decltype(::{0})>();\n",
        name);
  }
  return probe;
}

backend::ParameterList parameters_from_probe(std::string_view binary, std::string_view kernel) {
  const std::string probe = fmt::format("kiln_type_of_{}", kernel);
  const std::size_t start = binary.find(fmt::format("_Z{}{}I", probe.size(), probe));
  if (start == std::string_view::npos) return std::nullopt;
  const std::string_view rest = binary.substr(start);
  const std::string name = demangle({rest.begin(), std::ranges::find_if_not(rest, is_in_word)});
  // It reads "void kiln_type_of_f<void (float*)>()".
  return parameters_of_function(name.substr(0, name.rfind(">()")));
}

backend::ParameterList parameters_in_mangled_name(const std::string& name) {
  return name.starts_with("_Z") ? parameters_of_function(demangle(name)) : std::nullopt;
}

}  // namespace kiln
