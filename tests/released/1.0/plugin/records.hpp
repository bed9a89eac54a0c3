// The records of plugin ABI 1.0, spelt out with none of kiln's headers. A tuple is a struct.
#pragma once

#include <cstdint>
#include <cstring>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

namespace abi_1_0 {

using std::optional;
using std::string;
using std::tuple;
using std::vector;
using I32 = std::int32_t;
using U32 = std::uint32_t;
using I64 = std::int64_t;
using U64 = std::uint64_t;

template <class T>
using Map = vector<std::pair<string, T>>;
using Dim3 = tuple<U32, U32, U32>;
using Memory = tuple<char*, U64>;
using Manifest = tuple<Map<string>, vector<string>>;
using Description = tuple<I32, string, string, string, I32, bool, bool, U64, U64>;
using Dialect =
    tuple<string, string, string, string, string, string, string, string, string, string, string,
          string, string, string, bool, bool, string, string, bool, string, string, string, string,
          string, string, string, string, string, string, string, string>;
using Target = tuple<I32, Dialect, string, string, string, vector<string>, I32, I32, I32, I32, I32,
                     I32, bool, bool, bool, bool>;
using Resources = tuple<optional<I64>, optional<I64>, optional<I64>, optional<I64>>;
using Binary = tuple<string, Resources>;
using Extent = tuple<char*, char*, U64, U64>;
using Copy = tuple<I32, Memory, U64, Memory, U64, U64, U64>;
using KernelDescription = tuple<Dim3, Dim3, U32, U32, U32, bool, optional<Dim3>, optional<Dim3>>;
using ParameterList = optional<vector<tuple<I32, U64>>>;
using LaunchConfig = tuple<Dim3, Dim3, U32, bool, bool, optional<Dim3>>;
using Problem = tuple<string, string>;
using Product =
    tuple<U32, I32, double, double, vector<I32>, vector<I32>, vector<I32>, vector<double>>;
using Variant = tuple<string, Map<I64>>;
using Candidate = tuple<string, vector<string>, vector<string>, I64, I64, Map<I64>>;
using Array = tuple<Memory, I64, I64, I64>;
using Operands = tuple<vector<Array>, vector<Memory>, vector<double>>;
using Argument = tuple<I32, string, Memory>;
using KernelCall = tuple<U32, LaunchConfig, vector<Argument>>;
using Binding = tuple<vector<KernelCall>, U64>;

template <class T>
void put(string& out, const T& value) {
  if constexpr (std::is_scalar_v<T>) {
    out.append(reinterpret_cast<const char*>(&value), sizeof value);
  } else if constexpr (requires { value.has_value(); }) {
    put(out, value.has_value());
    if (value) put(out, *value);
  } else if constexpr (requires { value.size(); }) {
    put(out, U64{value.size()});
    for (const auto& item : value) put(out, item);
  } else if constexpr (requires { value.first; }) {
    put(out, value.first);
    put(out, value.second);
  } else {
    string members;
    std::apply([&](const auto&... member) { (put(members, member), ...); }, value);
    put(out, members);
  }
}

template <class T>
T take(std::string_view& in) {
  T value{};
  if constexpr (std::is_scalar_v<T>) {
    in.copy(reinterpret_cast<char*>(&value), sizeof value);
    in = in.substr(sizeof value);
  } else if constexpr (requires { value.has_value(); }) {
    if (take<bool>(in)) value = take<typename T::value_type>(in);
  } else if constexpr (requires { value.size(); }) {
    value.resize(take<U64>(in));
    for (auto& item : value) item = take<typename T::value_type>(in);
  } else if constexpr (requires { value.first; }) {
    value = {take<string>(in), take<typename T::second_type>(in)};
  } else {
    const auto members = take<string>(in);  // Those that a later release adds are left over.
    std::string_view rest = members;
    std::apply([&]<class... M>(M&... member) { ((member = take<M>(rest)), ...); }, value);
  }
  return value;
}

}  // namespace abi_1_0
