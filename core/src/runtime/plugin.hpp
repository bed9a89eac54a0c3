#pragma once

#include <filesystem>
#include <map>
#include <memory>
#include <string>
#include <string_view>

#include "kiln/plugin_abi.h"
#include "kiln/sdk/backend.hpp"

namespace kiln {

/// Owns an object inside a plugin.
using Object = std::unique_ptr<kiln_abi_object, void (*)(kiln_abi_object*)>;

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
class Plugin {
 public:
  struct Created {
    Object object;
    Reply reply;
  };

  /// The plugins on the search path, by name. Of two with one name, the earlier counts.
  static std::map<std::string, std::filesystem::path> find_all();
  static const Plugin& load(std::string_view name);

  const std::string& name() const { return name_; }
  const std::filesystem::path& path() const { return path_; }
  /// Differs between any two builds of this plugin, or of libkiln.
  const std::string& build() const { return build_; }
  const backend::Manifest& manifest() const { return manifest_; }

  /// Calls a function of the table, and throws its failure. Allocates only for a reply.
  template <class Function, class... Args>
  Reply call(Function kiln_abi_plugin::* function, Args... args) const {
    if (table_.*function == nullptr) fail_too_old();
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
    return {{object, table_.release}, std::move(reply)};
  }

 private:
  Plugin(std::string name, std::filesystem::path path);

  static void receive(void* reply, kiln_abi_bytes bytes);
  [[noreturn]] void fail_too_old() const;
  [[noreturn]] void fail_with(kiln_abi_status status, const Reply& reply) const;

  std::string name_;
  std::filesystem::path path_;
  std::string build_;
  kiln_abi_plugin table_{};  // What the plugin's own table lacks stays null.
  backend::Manifest manifest_;
};

}  // namespace kiln
