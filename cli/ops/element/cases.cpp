#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <filesystem>
#include <span>

#include "fail.hpp"
#include "harness/hash.hpp"
#include "io/input.hpp"
#include "json/case_list.hpp"
#include "ops/element/array_files.hpp"
#include "ops/element/element.hpp"

namespace kiln::cli::element {
namespace {

Spec spec_of(const ListedCase& listed, Spec spec) {
  const std::vector<std::string> files = listed.paths("function");
  if (files.size() != 1) listed.fail("expected an object with one path as its 'function'");
  spec.function = files.front();
  if (const auto dtype = listed.value("dtype", dtype_kind()); !spec.dtype) spec.dtype = dtype;
  if (const auto n = listed.value("n", elements_kind()); !spec.elements) spec.elements = n;
  spec.atomic = listed.flag("atomic") || spec.atomic;

  const auto layouts = listed.values("layout", optionally_named(layout_kind()));
  if (spec.layouts.empty()) spec.layouts = layouts;
  auto indices = listed.values("index", named(any_text("FILE")));
  for (Named<std::string>& index : indices) index.value = listed.path(index.value);
  if (spec.indices.empty()) spec.indices = indices;
  return spec;
}

/// An index makes its array restricted, and sets the number of elements unless that is given.
PerElement work_of(const SavedFunction& saved, const Spec& spec) {
  PerElement work{saved.function, spec.dtype.value_or(DType::f64), {}, spec.elements.value_or(0)};
  const auto layouts = assign(saved.arrays, spec.layouts, "--layout");
  const auto indices = assign(saved.arrays, spec.indices, "--index");
  IndexFiles files(spec.atomic);
  for (std::size_t i = 0; i < saved.arrays.size(); ++i) {
    Layout layout = layouts[i].value_or(Layout());
    if (indices[i]) {
      work.samples.push_back(files.restriction(*indices[i], saved.arrays[i]));
      if (!layout.is_indexed()) layout = {Layout::Kind::restricted};
    }
    if (spec.atomic && layout.is_indexed()) layout = {Layout::Kind::atomic};
    work.layouts.push_back(layout);
  }
  if (!spec.elements && !work.samples.empty()) work.elements = work.samples.front().elements();
  return work;
}

std::string text_of(const Layout& layout) {
  return fmt::format("{}{}", name_of(layout.kind),
                     layout.block > 0 ? fmt::format(":{}", layout.block) : "");
}

/// The file's stem, and the layouts unless all are packed. Reports pair results off by it.
std::string case_name(const std::filesystem::path& file, std::span<const Layout> layouts) {
  if (std::ranges::count(layouts, layouts[0]) == std::ssize(layouts))
    layouts = layouts.first(layouts[0] == Layout() ? 0 : 1);
  std::string name = file.stem();
  for (const Layout& layout : layouts) name += '-' + text_of(layout);
  std::erase(name, ':');
  return name;
}

Case case_of(const Spec& spec) {
  const SavedFunction saved(spec.function);
  PerElement work = work_of(saved, spec);
  const std::int64_t flops = blaming(spec.function, [&] { return flops_of(work); });

  std::vector<std::string> layouts, arrays;
  for (std::size_t i = 0; i < saved.arrays.size(); ++i) {
    layouts.push_back(text_of(work.layouts[i]));
    arrays.push_back(fmt::format("{} ({}) {}", saved.arrays[i].title(),
                                 fmt::join(saved.arrays[i].shape, ", "), layouts.back()));
  }
  Hash hash;
  hash.add(saved.function.save());
  for (const Restriction& sample : work.samples)
    hash.add({reinterpret_cast<const char*>(sample.index().data()), sample.index().size_bytes()});

  const std::string dtype(name_of(work.dtype));
  return {.facts = {"element",
                    case_name(spec.function, work.layouts),
                    dtype,
                    {{"n", work.elements > 0 ? Field::Value(work.elements) : Field::Value()},
                     {"flops", flops},
                     {"layouts", fmt::format("{}", fmt::join(layouts, " "))}}},
          .summary = fmt::format("the function {} on {}, {}", excerpt(saved.function.name()),
                                 fmt::join(arrays, ", "), dtype),
          .problem = std::move(work),
          .free_size = "n",
          .flops_per_column = static_cast<double>(flops),
          .digest = hash.hex()};
}

}  // namespace

Kind<Layout> layout_kind() {
  const auto read = [](const std::string& text) -> std::optional<Layout> {
    using enum Layout::Kind;
    for (const Layout::Kind kind : {packed, interleaved, strided, shared, restricted, atomic}) {
      if (text == name_of(kind)) return Layout{kind};
    }
    constexpr std::string_view prefix = "blocked:";
    if (!text.starts_with(prefix)) return std::nullopt;
    const auto block = whole_number(1, PerElement::max_elements).read(text.substr(prefix.size()));
    return block ? std::optional(Layout{blocked, *block}) : std::nullopt;
  };
  return {"LAYOUT", "one of packed, interleaved, strided, shared, blocked:N, restricted, atomic",
          read};
}

Workload load_cases(const CaseOptions& options) {
  if (options.files.empty() && options.list.empty())
    reject("name at least one saved function, or give --cases");
  Workload workload{.columns = {{"flops", 9}, {"n", 10}}, .explains_floor = true};
  for (const std::string& file : options.files) {
    Spec spec = options.given;
    spec.function = file;
    workload.cases.push_back(case_of(spec));
  }
  if (options.list.empty()) return workload;
  for (const ListedCase& listed : ListedCase::read_all(
           options.list, {"function", "dtype", "n", "layout", "index", "atomic"})) {
    workload.cases.push_back(case_of(spec_of(listed, options.given)));
  }
  return workload;
}

}  // namespace kiln::cli::element
