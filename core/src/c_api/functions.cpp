// Saved element functions, and restrictions.
#include <algorithm>
#include <filesystem>
#include <fstream>
#include <span>
#include <string>
#include <vector>

#include "c_api/handles.hpp"
#include "tracer/text.hpp"

namespace kiln::c_api {
namespace {

static_assert(std::size(kiln_port_info{}.shape) == element::limits::axes);

std::string saved_text(const std::filesystem::path& path) {
  std::error_code error;
  const std::uintmax_t bytes = file_size(path, error);
  if (error) reject("cannot read it: {}", error.message());
  element::check_text_size(bytes);
  std::string text(bytes, '\0');
  if (!std::ifstream(path, std::ios::binary).read(text.data(), std::ssize(text)))
    reject("cannot read it: {}", std::generic_category().message(errno));
  return text;
}

/// A 0 is refused, since it more likely shows an index that counts from 0 than one of no entry.
template <class T>
std::vector<T> counted_from_zero(std::span<const T> index, const kiln_index& given) {
  std::vector<T> shifted(index.size());
  for (std::size_t i = 0; i < index.size(); ++i) {
    if (index[i] == 0 || index[i] > given.size) {
      reject(
          "counting from 1, the index of point {} of element {} is {}, but must be from 1 to {}, "
          "or negative for no entry",
          i % given.points + 1, i / given.points + 1, index[i], given.size);
    }
    shifted[i] = std::max<T>(index[i], 0) - 1;
  }
  return shifted;
}

template <class T>
Restriction restriction_of(const kiln_index& given) {
  constexpr std::int64_t most = Restriction::max_entries;
  if (given.points < 1 || given.elements < 0 || given.elements > most / given.points) {
    reject("the index has {} elements of {} points, but must have a point, and at most {} in all",
           given.elements, given.points, most);
  }
  if (given.elements > 0) not_null(given.values, "values");
  const std::span index(static_cast<const T*>(given.values), given.elements * given.points);
  const auto sums = to_enum(given.atomic, Restriction::Sums::atomic, "atomic");
  if (!to_flag(given.base, "base")) return {index, given.points, given.size, sums};
  return {counted_from_zero(index, given), given.points, given.size, sums};
}

}  // namespace

extern "C" {

KILN_API kiln_status kiln_load_function(const char* text, size_t bytes, kiln_function** function) {
  return create(__func__, function,
                [&] { return element::Function::load({not_null(text, "text"), bytes}); });
}

KILN_API kiln_status kiln_read_function(const char* path, kiln_function** function) {
  return create(__func__, function, [&] {
    return blaming(not_null(path, "path"),
                   [&] { return element::Function::load(saved_text(path)); });
  });
}

KILN_API kiln_status kiln_describe_function(const kiln_function* function,
                                            kiln_function_info* info) {
  return guard(__func__, [&] {
    const auto& loaded = get<element::Function>(function, "function");
    write(info,
          {.name = loaded.name().c_str(),
           .arguments = loaded.arguments().size(),
           .results = loaded.results().size()},
          "info");
  });
}

KILN_API kiln_status kiln_describe_port(const kiln_function* function, size_t port,
                                        kiln_port_info* info) {
  return guard(__func__, [&] {
    const auto& loaded = get<element::Function>(function, "function");
    const std::size_t arguments = loaded.arguments().size();
    const std::size_t count = arguments + loaded.results().size();
    if (port >= count) reject("there is no port {}: there are {}, counted from 0", port, count);
    const element::Port& known =
        port < arguments ? loaded.arguments()[port] : loaded.results()[port - arguments];
    kiln_port_info described{
        .is_scalar = known.is_scalar, .name = known.name.c_str(), .axes = known.shape.size()};
    std::ranges::copy(known.shape, described.shape);
    write(info, described, "info");
  });
}

KILN_API kiln_status kiln_create_restriction(const kiln_index* index,
                                             kiln_restriction** restriction) {
  return create(__func__, restriction, [&] {
    const kiln_index given = read(index, "index");
    if (given.value_bytes == sizeof(std::int32_t)) return restriction_of<std::int32_t>(given);
    if (given.value_bytes == sizeof(std::int64_t)) return restriction_of<std::int64_t>(given);
    reject("value_bytes is {}, but must be 4 or 8", given.value_bytes);
  });
}

}  // extern "C"
}  // namespace kiln::c_api
