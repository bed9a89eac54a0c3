#include "matrix_files/npy.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <concepts>
#include <cstdint>
#include <optional>
#include <regex>
#include <sstream>
#include <utility>

#include "fail.hpp"
#include "half.hpp"
#include "io/input.hpp"

namespace kiln::cli {
namespace {

static_assert(std::endian::native == std::endian::little);

constexpr std::string_view npy_magic = "\x93NUMPY";

template <class T>
double load_element(const char* at, bool big_endian) {
  std::array<char, sizeof(T)> bytes;
  std::copy_n(at, sizeof(T), bytes.begin());
  if (big_endian) std::ranges::reverse(bytes);
  if constexpr (std::same_as<T, Float16>) {
    return to_double(std::bit_cast<T>(bytes));
  } else {
    return static_cast<double>(std::bit_cast<T>(bytes));
  }
}

struct ElementType {
  std::string_view code;
  double (*load)(const char* at, bool big_endian);

  std::size_t size() const { return code.back() - '0'; }
};

constexpr std::array<ElementType, 12> element_types{{{"f8", load_element<double>},
                                                     {"f4", load_element<float>},
                                                     {"f2", load_element<Float16>},
                                                     {"i8", load_element<std::int64_t>},
                                                     {"i4", load_element<std::int32_t>},
                                                     {"i2", load_element<std::int16_t>},
                                                     {"i1", load_element<std::int8_t>},
                                                     {"u8", load_element<std::uint64_t>},
                                                     {"u4", load_element<std::uint32_t>},
                                                     {"u2", load_element<std::uint16_t>},
                                                     {"u1", load_element<std::uint8_t>},
                                                     {"b1", load_element<std::uint8_t>}}};

struct NpyHeader {
  std::string descr;  ///< Such as "<f8".
  bool fortran_order;
  std::vector<std::int64_t> shape{};
};

/// Reads a Python dictionary such as `{'descr': '<f8', 'fortran_order': False, 'shape': (2, 3)}`.
/// Each repeat is bounded, since `std::regex` recurses as it matches.
NpyHeader parse_npy_header(const std::string& name, std::string_view text) {
  const auto field = [&](std::string_view key, std::string_view value) {
    const std::regex pattern(fmt::format(R"(['"]{}['"]\s{{0,9}}:\s{{0,9}}{})", key, value));
    std::cmatch found;
    if (std::regex_search(text.begin(), text.end(), found, pattern)) return found.str(1);
    reject("{}: the header is damaged: it has no valid '{}'", name, key);
  };
  if (matches("*descr?: [[]*", text))
    reject("{} holds records; save a plain array of numbers", name);
  NpyHeader header{field("descr", R"(['"]([^'"]{1,32})['"])"),
                   field("fortran_order", "(True|False)") == "True"};
  // Python 2 ended a long integer in L.
  std::istringstream sizes(field("shape", R"(\(((?: ?\d{1,18}L? ?(?:,|(?=\)))){0,64}) ?\))"));
  for (std::string size; std::getline(sizes, size, ',');) header.shape.push_back(std::stoll(size));
  return header;
}

ElementType element_type(const std::string& name, std::string_view descr) {
  const std::string_view code = descr.substr(descr.find_first_of("<>|=") == 0 ? 1 : 0);
  const auto* const type = std::ranges::find(element_types, code, &ElementType::code);
  if (type != element_types.end()) return *type;
  if (code.starts_with('c'))
    reject("{} holds complex numbers, but kiln takes only real ones", name);
  reject("{} holds elements of the type {}; save it with astype(float)", name, excerpt(descr));
}

/// Leaves the data in `bytes`. Nothing if the header goes on into the `unread` bytes after them.
std::optional<std::string_view> take_header(const std::string& name, std::string_view& bytes,
                                            std::size_t unread = 0) {
  const auto take = [&](std::size_t size) {
    if (size > bytes.size()) reject("{} is cut short, within its header", name);
    const std::string_view part = bytes.substr(0, size);
    bytes.remove_prefix(size);
    return part;
  };
  const int version = static_cast<unsigned char>(take(npy_magic.size() + 2)[npy_magic.size()]);
  if (version < 1 || version > 3) {
    reject("{} is of .npy version {}, but kiln reads 1 to 3", name, version);
  }
  const char* field = take(version == 1 ? 2 : 4).data();
  const double size = version == 1 ? load_element<std::uint16_t>(field, false)
                                   : load_element<std::uint32_t>(field, false);
  const auto length = static_cast<std::size_t>(size);
  if (length > bytes.size() && length <= bytes.size() + unread) return std::nullopt;
  return take(length);
}

/// With no values yet.
HostMatrix<double> matrix_of_shape(const std::string& name, std::vector<std::int64_t> shape,
                                   const Expectation& expected) {
  if (shape.size() > 2 && !expected.any_axes) {
    reject("{} has {} dimensions, but a matrix has two; reshape it", name, shape.size());
  }
  for (; shape.size() > 2; shape.pop_back()) {
    std::int64_t& before = shape[shape.size() - 2];
    if (shape.back() > 0 && before > expected.most / shape.back()) {
      reject("{} has more than {} values beyond its first axis", name, expected.most);
    }
    before *= shape.back();
  }
  shape.insert(expected.vector_is_column ? shape.end() : shape.begin(), 2 - shape.size(), 1);
  const auto [shorter, longer] = std::minmax(shape[0], shape[1]);
  if (shorter < expected.least || longer > expected.most) {
    reject("{} is {} x {}, but each size must be from {} to {}", name, shape[0], shape[1],
           expected.least, expected.most);
  }
  return {shape[0], shape[1]};
}

void check_data_size(const std::string& name, const HostMatrix<double>& matrix, ElementType type,
                     std::size_t bytes) {
  const std::int64_t count = matrix.rows * matrix.columns;
  const bool is_short = std::cmp_less(bytes / type.size(), count);
  if (is_short || bytes != count * type.size()) {
    reject("{} {}: its header calls for {} x {} elements of {} bytes, but {} follow", name,
           is_short ? "is cut short" : "goes on after its array", matrix.rows, matrix.columns,
           type.size(), bytes);
  }
}

/// Where value `i` of an array in Fortran's order lies in C's.
std::int64_t place_in_c_order(std::int64_t i, const std::vector<std::int64_t>& shape) {
  std::int64_t place = 0;
  for (const std::int64_t extent : shape) {
    place = place * extent + i % extent;
    i /= extent;
  }
  return place;
}

}  // namespace

bool is_npy(std::string_view bytes) { return bytes.starts_with(npy_magic); }

void preview_npy(const std::string& name, std::string_view start, std::size_t unread,
                 const Expectation& expected) {
  const std::optional<std::string_view> text = take_header(name, start, unread);
  if (!text) return;
  const NpyHeader header = parse_npy_header(name, *text);
  const ElementType type = element_type(name, header.descr);
  check_data_size(name, matrix_of_shape(name, header.shape, expected), type, start.size() + unread);
}

HostArray<double> parse_npy(const std::string& name, std::string_view bytes,
                            const Expectation& expected) {
  const NpyHeader header = parse_npy_header(name, take_header(name, bytes).value());
  const ElementType type = element_type(name, header.descr);
  HostArray<double> matrix{matrix_of_shape(name, header.shape, expected), header.shape};
  check_data_size(name, matrix, type, bytes.size());

  const std::int64_t columns = matrix.columns, count = matrix.rows * columns;
  const bool big_endian = header.descr.starts_with('>');
  matrix.values.resize(count);
  for (std::int64_t i = 0; i < count; ++i) {
    const std::int64_t place = header.fortran_order ? place_in_c_order(i, header.shape) : i;
    const double value = matrix.values[place] = type.load(&bytes[i * type.size()], big_endian);
    if (expected.finite && !std::isfinite(value)) {
      reject("{}: an operator's entries must be finite, but [{}, {}] is {}", name, place / columns,
             place % columns, value);
    }
  }
  return matrix;
}

template <Element T>
std::string format_npy(const std::vector<T>& values, const std::vector<std::int64_t>& shape) {
  const std::string header =
      fmt::format("{{'descr': '<f{}', 'fortran_order': False, 'shape': ({}{}), }}", sizeof(T),
                  fmt::join(shape, ", "), shape.size() == 1 ? "," : "");
  // Version 1.0, padded so that the data starts 128 bytes in. Every shape fits in that.
  constexpr char header_size = 118;
  std::string bytes(npy_magic);
  bytes += {1, 0, header_size, 0};
  bytes += fmt::format("{:{}}\n", header, header_size - 1);
  bytes.append(reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T));
  return bytes;
}

template std::string format_npy(const std::vector<double>&, const std::vector<std::int64_t>&);
template std::string format_npy(const std::vector<float>&, const std::vector<std::int64_t>&);

}  // namespace kiln::cli
