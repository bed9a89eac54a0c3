#include "plans/signature.hpp"

#include <algorithm>
#include <array>

#include "fail.hpp"
#include "runtime/layout.hpp"
#include "runtime/region.hpp"
#include "runtime/state.hpp"

namespace kiln {
namespace {

using Form = Operand::Form;

std::size_t axes_in(const Operand& operand) {
  return operand.form == Form::vector ? 2 : operand.shape.size();
}

/// Of an operand in the form of a matrix or a batch.
std::size_t column_axis(const Operand& operand) { return operand.form == Form::batch ? 2 : 0; }

bool has_elements(const Operand& operand) { return operand.shape[0] == free_size(0); }

std::optional<std::int64_t> fixed_stride(const Operand& operand, std::size_t axis) {
  if (operand.form != Form::view && axis == column_axis(operand)) return 1;
  return axis < operand.fixed_strides.size() ? operand.fixed_strides[axis] : std::nullopt;
}

/// An axis of length 1 never takes its stride, unless the step comes from an index.
bool takes_stride(const View& view, std::size_t axis) {
  const bool is_looked_up = view.index() && axis + 1 == view.shape().size();
  return is_looked_up || view.shape()[axis] > 1;
}

[[noreturn]] void reject_form(const Signature& signature, const Operand& operand) {
  constexpr std::array forms{"", "a matrix", "a batch of matrices", "a matrix"};
  reject("{} must be {}: {}", operand.name,
         operand.form == Form::view ? fmt::format("a view of {} axes", axes_in(operand))
                                    : forms.at(static_cast<std::size_t>(operand.form)),
         signature.usage);
}

void check_count(const Signature& signature, std::size_t count) {
  if (count != signature.operands.size())
    reject("{}, but was given {} operand{}", signature.usage, count, count == 1 ? "" : "s");
}

void check_shape(const Operand& operand, const Axes& is, const Axes& sizes) {
  Axes wanted = operand.shape;
  for (std::int64_t& length : std::span(wanted.data(), wanted.size())) {
    if (length < 0) length = sizes[-1 - length];
  }
  if (is == wanted) return;
  switch (operand.form) {
    case Form::view:
      reject("{} has the shape {}, but must have {}", operand.name, text_of(is), text_of(wanted));
    case Form::matrix:
      reject("{} is {} x {}, but must be {} x {}", operand.name, is[1], is[0], wanted[1],
             wanted[0]);
    case Form::batch:
      reject("{} is {} matrices of {} x {}, but must be {} of {} x {}", operand.name, is[0], is[1],
             is[2], wanted[0], wanted[1], wanted[2]);
    case Form::vector:
      if (std::min(is[0], is[1]) <= 1 && is[0] * is[1] == wanted[0]) return;
      reject("{} is {} x {}, but must be {}", operand.name, is[1], is[0],
             wanted[0] == 1 ? "1 x 1" : fmt::format("1 x {0} or {0} x 1", wanted[0]));
  }
}

void check_layout(const Operand& operand, const View& view) {
  if (view.kind() != operand.kind) {
    reject("{} is {}, but the plan was made for a view that is {}", operand.name,
           name_of(view.kind()), name_of(operand.kind));
  }
  if (operand.block && view.block() != *operand.block) {
    reject("{} has blocks of {} elements, but the plan was made for {}", operand.name, view.block(),
           *operand.block);
  }
  const Axes& shape = view.shape();
  const Axes& strides = view.strides();
  if (!view.index() && std::ranges::min(shape) == 0) return;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    const std::optional<std::int64_t> fixed = fixed_stride(operand, axis);
    if (fixed && strides[axis] != *fixed && takes_stride(view, axis)) {
      reject("{} has the strides {}, but the plan was made for a stride of {} along axis {}",
             operand.name, text_of(strides), *fixed, axis);
    }
  }
  if (operand.form == Form::view) return;
  const std::int64_t columns = shape[column_axis(operand)];
  if ((shape[1] > 1 && strides[1] < columns) || (shape[0] > 1 && strides[0] < 0)) {
    reject(
        "{} has the strides {}, but none may be negative, and its rows must be at least {} apart",
        operand.name, text_of(strides), columns);
  }
}

std::uint64_t address_of_origin(const View& view) {
  return address_of(view.buffer()) +
         static_cast<std::uint64_t>(view.origin()) * size_of(view.dtype());
}

/// Of two that overlap. Indexed views never are, since their elements may share entries.
bool are_the_same(const View& a, const View& b) {
  bool same = !a.index() && !b.index() && a.dtype() == b.dtype() && a.shape() == b.shape() &&
              address_of_origin(a) == address_of_origin(b) && a.block() == b.block() &&
              a.block_stride() == b.block_stride();
  for (std::size_t axis = 0; same && axis < a.shape().size(); ++axis)
    same = a.strides()[axis] == b.strides()[axis] || !takes_stride(a, axis);
  return same;
}

/// Returns whether anything is written.
bool check_memory(std::span<const Operand> operands, std::span<const View> views) {
  std::vector<Region> regions;
  regions.reserve(views.size());
  bool writes_anything = false;
  for (std::size_t i = 0; i < views.size(); ++i) {
    const Operand& operand = operands[i];
    const Region& region = regions.emplace_back(views[i], operand.name);
    writes_anything |= operand.is_written && !region.empty();
    if (operand.is_written && region.overlaps_itself()) {
      reject("{} overlaps itself: it is written, but the strides {} put two entries in one place",
             operand.name, text_of(views[i].strides()));
    }
    for (std::size_t earlier = 0; earlier < i; ++earlier) {
      if (!operand.is_written && !operands[earlier].is_written) continue;
      if (!region.overlaps(regions[earlier])) continue;
      const bool may_be_one = std::ranges::count(operand.may_be, earlier) > 0;
      if (may_be_one && are_the_same(views[earlier], views[i])) continue;
      reject("{} overlaps {}: {}", operands[earlier].name, operand.name,
             may_be_one ? "to work in place, pass the same view as both"
                        : "give each memory of its own");
    }
  }

  for (std::size_t i = 0; i < views.size(); ++i) {
    if (!views[i].index()) continue;
    const Region index(*views[i].index(), "an index");
    for (std::size_t j = 0; j < views.size(); ++j) {
      if (operands[j].is_written && index.overlaps(regions[j])) {
        reject("the index of {} overlaps {}: give each memory of its own", operands[i].name,
               operands[j].name);
      }
    }
  }
  return writes_anything;
}

}  // namespace

void FreeSize::check(std::int64_t value) const {
  if (value < 0 || value > max) reject("{} is {}, but must be from 0 to {}", name, value, max);
}

Signature::Extent Signature::check(const Device& device, std::span<const View> views,
                                   std::size_t scalar_count) const {
  check_count(*this, views.size());
  for (std::size_t i = 0; i < views.size(); ++i) {
    if (views[i].shape().size() != axes_in(operands[i])) reject_form(*this, operands[i]);
  }
  Axes values;
  values.resize(sizes.size());
  for (std::size_t i = 0; i < sizes.size(); ++i) {
    values[i] = views[sizes[i].operand].shape()[sizes[i].axis];
    sizes[i].check(values[i]);
  }

  const auto check_owner = [&](const Buffer& buffer, std::string_view name) {
    check_device(*state_of(device), *state_of(buffer)->allocation->device, name);
  };
  for (std::size_t i = 0; i < views.size(); ++i) {
    const Operand& operand = operands[i];
    const View& view = views[i];
    check_owner(view.buffer(), operand.name);
    if (view.index()) check_owner(view.index()->buffer(), "the index of " + operand.name);
    if (operand.is_written) check_output(view.buffer(), operand.name);
    check_dtype(operand.dtype, view.dtype(), operand.name);
    check_shape(operand, view.shape(), values);
    check_layout(operand, view);
  }
  if (scalar_count != scalars) reject("{}, but was given {}", scalar_usage, scalar_count);
  return {values, check_memory(operands, views)};
}

std::vector<View> Signature::views_of(KernelArguments arguments) const {
  check_count(*this, arguments.size());
  std::vector<View> views;
  views.reserve(arguments.size());
  for (const KernelArgument& argument : arguments) {
    if (argument.view() != nullptr) {
      views.push_back(*argument.view());
    } else if (argument.matrix() != nullptr) {
      views.emplace_back(*argument.matrix());
    } else if (argument.batch() != nullptr) {
      views.emplace_back(*argument.batch());
    } else {
      reject_form(*this, operands[views.size()]);
    }
  }
  return views;
}

bool Signature::are_aligned(std::span<const View> views, std::int64_t bytes) const {
  for (std::size_t i = 0; i < views.size(); ++i) {
    if (!operands[i].is_aligned) continue;
    const View& view = views[i];
    const auto fits = [&](std::uint64_t stride) {
      return stride * size_of(view.dtype()) % bytes == 0;
    };
    if (address_of_origin(view) % bytes != 0 || !fits(view.block_stride())) return false;
    for (std::size_t axis = 0; axis < view.shape().size(); ++axis) {
      if (takes_stride(view, axis) && !fixed_stride(operands[i], axis) &&
          !fits(view.strides()[axis]))
        return false;
    }
  }
  return true;
}

bool Signature::is_divisible() const {
  return std::ranges::all_of(operands, [](const Operand& operand) {
    return has_elements(operand) ? operand.kind == View::Kind::strided : !operand.is_written;
  });
}

std::vector<View> Signature::slice(std::span<const View> views, std::int64_t first,
                                   std::int64_t count) const {
  std::vector<View> slices(views.begin(), views.end());
  for (std::size_t i = 0; i < views.size(); ++i) {
    if (!has_elements(operands[i])) continue;
    const View& whole = views[i];
    Axes shape = whole.shape();
    shape[0] = count;
    // The strides of an empty view have not been checked.
    const std::int64_t skipped = std::ranges::min(shape) > 0 ? first * whole.strides()[0] : 0;
    slices[i] = {whole.buffer(), whole.dtype(), shape, whole.strides(), whole.origin() + skipped};
  }
  return slices;
}

}  // namespace kiln
