// Runs a call that is like an earlier one, without the Python that checked and planned that.
//
// All that such a call needs to know of an array is its form, which must be as before, and its
// address. With the same addresses and scalars, the earlier launch runs again. With others it is
// rebound, which repeats the checks that depend on them, such as for overlap.
#include <nanobind/stl/vector.h>

#include <algorithm>
#include <cstdint>
#include <deque>
#include <optional>
#include <utility>
#include <vector>

#include "convert.hpp"
#include "kiln/device.hpp"

namespace kiln::python {
namespace {

using Addresses = std::vector<std::uintptr_t>;
using Scalars = std::vector<double>;

/// From the start of a view's buffer to its first entry.
std::size_t bytes_before(const View& view) { return view.origin() * size_of(view.dtype()); }

/// The calls of one form.
class Shortcut {
 public:
  Shortcut(Device device, Launch launch, std::vector<View> views, Addresses addresses,
           Scalars scalars)
      : device_(std::move(device)), views_(std::move(views)) {
    recent_.push_back({std::move(addresses), std::move(scalars), std::move(launch)});
  }

  const Device& device() const { return device_; }

  Launch launch_for(const Addresses& addresses, const Scalars& scalars) {
    for (const Bound& bound : recent_) {
      if (bound.addresses == addresses && bound.scalars == scalars) return bound.launch;
    }
    std::vector<View> views;
    views.reserve(views_.size());
    for (const View& old : views_) {
      void* start = to_handle(addresses[views.size()] - bytes_before(old));
      views.emplace_back(device_.borrow_buffer(start, 0, old.buffer().size()), old.dtype(),
                         old.shape(), old.strides(), old.origin());
    }
    std::vector<KernelArgument> operands(views.begin(), views.end());
    operands.insert(operands.end(), scalars.begin(), scalars.end());
    recent_.push_front({addresses, scalars, recent_.front().launch.rebind(operands)});
    if (recent_.size() > most_recent) recent_.pop_back();
    return recent_.front().launch;
  }

 private:
  /// Enough for the stages of a time step.
  static constexpr std::size_t most_recent = 16;

  struct Bound {
    Addresses addresses;
    Scalars scalars;
    Launch launch;
  };

  Device device_;
  std::vector<View> views_;  // They borrow their memory, so they keep no array alive.
  std::deque<Bound> recent_;
};

class Shortcuts {
 public:
  void add(nb::handle library, const nb::tuple& arrays, nb::handle options, const Scalars& scalars,
           const Device& device, const Launch& launch, const std::vector<View>& views) {
    const std::optional<Glance> seen = glance(library, arrays, options);
    const auto lies_at = [](const View& view, std::uintptr_t address) {
      return native_of(view.buffer()) + view.buffer().offset() + bytes_before(view) == address;
    };
    if (!seen || !std::ranges::equal(views, seen->addresses, lies_at)) return;  // One is a copy.
    if (by_form_.size() >= most_forms) by_form_.clear();
    libraries_[arrays[0].type()] = library;
    by_form_[seen->key] = Shortcut(device, launch, views, seen->addresses, scalars);
  }

  bool take(const nb::tuple& arrays, nb::handle options, const Scalars& scalars) {
    const nb::object library = libraries_.get(arrays[0].type(), nb::none());
    if (library.is_none()) return false;
    // Whatever is wrong, the long way will say so, or will cure it by a copy.
    std::optional<Launch> launch;
    std::optional<Stream> stream;
    try {
      const std::optional<Glance> seen = glance(library, arrays, options);
      const nb::object found = seen ? by_form_.get(seen->key, nb::none()) : nb::none();
      if (!seen || found.is_none()) return false;
      auto& shortcut = nb::cast<Shortcut&>(found);
      launch = shortcut.launch_for(seen->addresses, scalars);
      const auto native = nb::cast<std::uintptr_t>(library.attr(stream_)(arrays[0]));
      stream = shortcut.device().borrow_stream(to_handle(native));
    } catch (const Error&) {
      return false;
    } catch (const nb::python_error& error) {
      if (!error.matches(PyExc_Exception)) throw;
      return false;
    }
    {
      const GilRelease unlocked;
      stream->launch(*launch);
    }
    library.attr(mark_written_)(arrays[arrays.size() - 1]);
    return true;
  }

 private:
  static constexpr std::size_t most_forms = 64;
  static constexpr std::uintptr_t widest_alignment = 128;  // Plans tell no wider ones apart.

  struct Glance {
    nb::tuple key;
    Addresses addresses;
  };

  std::optional<Glance> glance(nb::handle library, const nb::tuple& arrays,
                               nb::handle options) const {
    const nb::object look = library.attr(glance_);
    nb::list key;
    key.append(options);
    Addresses addresses;
    for (const nb::handle array : arrays) {
      const nb::object seen = look(array);
      if (seen.is_none()) return std::nullopt;
      key.append(array.type());
      key.append(seen[1]);
      key.append(addresses.emplace_back(nb::cast<std::uintptr_t>(seen[0])) % widest_alignment);
    }
    return Glance{nb::tuple(key), std::move(addresses)};
  }

  static nb::object interned(const char* name) {
    return nb::steal(PyUnicode_InternFromString(name));
  }

  nb::dict libraries_;  // By the type of a call's first array.
  nb::dict by_form_;
  nb::object glance_ = interned("glance");
  nb::object stream_ = interned("stream");
  nb::object mark_written_ = interned("mark_written");
};

}  // namespace

void bind_shortcuts(nb::module_& module) {
  const nb::class_<Shortcut> only_held(module, "Shortcut");
  nb::class_<Shortcuts>(module, "Shortcuts")
      .def(nb::init<>())
      .def("add", &Shortcuts::add)
      .def("take", &Shortcuts::take);
}

}  // namespace kiln::python
