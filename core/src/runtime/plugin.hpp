#pragma once

#include <atomic>
#include <filesystem>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>

#include "kiln/plugin_abi.h"
#include "kiln/sdk/backend.hpp"
#include "runtime/host_signals.hpp"

namespace kiln {

class Plugin;

struct ReleaseObject {
  const Plugin* plugin = nullptr;
  void operator()(kiln_abi_object* object) const;
};

/// Owns an object inside a plugin.
using Object = std::unique_ptr<kiln_abi_object, ReleaseObject>;

/// A call's result record.
struct Reply {
  Bytes record;

  template <class T>
  T as() const {
    T value{};
    wire::decode(record, value);
    return value;
  }
};

template <class T>
kiln_abi_bytes abi_bytes(const T& contiguous) {
  return {contiguous.data(), contiguous.size()};
}

/// A loaded plugin. It is never unloaded.
///
/// A driver's threads do not survive `fork`, so a child would wait for them for ever. A child that
/// inherits a started driver loses the table's functions that need it, and releases no objects.
class Plugin {
 public:
  struct Created {
    Object object;
    Reply reply;
  };

  /// Surrounds a call in which a vendor's library may start or compile.
  class VendorCall {
   public:
    explicit VendorCall(const Plugin& plugin) : plugin_(plugin) { ++plugin_.vendor_calls_; }
    VendorCall(const VendorCall&) = delete;
    VendorCall& operator=(const VendorCall&) = delete;
    ~VendorCall() { --plugin_.vendor_calls_; }

    void driver_has_started() const { plugin_.has_driver_ = true; }

   private:
    const Plugin& plugin_;
    HostSignals signals_;
  };

  /// The plugins on the search path, by name. Of two with one name, the earlier counts.
  static std::map<std::string, std::filesystem::path> find_all();
  static const Plugin& load(std::string_view name);

  const std::string& name() const { return name_; }
  const std::filesystem::path& path() const { return path_; }
  /// Differs between any two builds of this plugin, or of libkiln.
  const std::string& build() const { return build_; }
  const backend::Manifest& manifest() const { return manifest_; }

  /// Whether a variable of the environment changes what it compiles, or has done so: a compiler may
  /// read it only once.
  bool has_altered_compiler() const;

  /// Fails in a child of `fork` whose parent had started the driver.
  void check_not_inherited() const {
    if (is_inherited_) [[unlikely]] {
      fail_without_function();
    }
  }

  /// Calls a function of the table, and throws its failure. Allocates only for a reply.
  template <class Function, class... Args>
  Reply call(Function kiln_abi_plugin::* function, Args... args) const {
    if (table_.*function == nullptr) fail_without_function();
    Reply reply;
    kiln_abi_reply sink{&reply, receive};
    const kiln_abi_status status = (table_.*function)(args..., &sink);
    if (status != 0) fail_with(status, reply);
    return reply;
  }

  /// Calls a function that makes an object.
  template <class Function, class... Args>
  Created create(Function kiln_abi_plugin::* function, Args... args) const {
    kiln_abi_object* object = nullptr;
    Reply reply = call(function, args..., &object);
    return {{object, ReleaseObject{this}}, std::move(reply)};
  }

 private:
  friend ReleaseObject;
  friend class DriverMutex;

  Plugin(std::string name, std::filesystem::path path);

  static void receive(void* reply, kiln_abi_bytes bytes);
  void forget_driver();
  [[noreturn]] void fail_without_function() const;
  [[noreturn]] void fail_with(kiln_abi_status status, const Reply& reply) const;

  std::string name_;
  std::filesystem::path path_;
  std::string build_;
  kiln_abi_plugin table_{};
  backend::Manifest manifest_;
  mutable std::atomic<bool> has_altered_compiler_ = false;
  mutable std::atomic<int> vendor_calls_ = 0;
  mutable std::atomic<int> held_mutexes_ = 0;
  mutable std::atomic<bool> has_driver_ = false;
  bool is_inherited_ = false;
};

/// A mutex that is held across calls of a driver. A child of `fork` fails rather than wait for a
/// thread that it does not have.
class DriverMutex {
 public:
  explicit DriverMutex(const Plugin& plugin) : plugin_(plugin) {}

  void lock() {
    plugin_.check_not_inherited();
    ++plugin_.held_mutexes_;
    mutex_.lock();
  }
  void unlock() {
    mutex_.unlock();
    --plugin_.held_mutexes_;
  }

 private:
  const Plugin& plugin_;
  std::mutex mutex_;
};

}  // namespace kiln
