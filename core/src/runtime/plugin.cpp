#include "runtime/plugin.hpp"

#include <pthread.h>

#include <algorithm>
#include <array>
#include <boost/dll/runtime_symbol_info.hpp>
#include <boost/dll/shared_library.hpp>
#include <fstream>
#include <mutex>

#include "fail.hpp"
#include "runtime/environment.hpp"
#include "runtime/whole_elf.hpp"
#include "suggest.hpp"

namespace kiln {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view file_prefix = "libkiln_";
constexpr const char* entry_name = "kiln_plugin_entry";

/// As ccache identifies a compiler: by its path, size and time.
std::string identify(const fs::path& file) {
  std::error_code ignored;
  return fmt::format("{} {} {}\n", file.string(), fs::file_size(file, ignored),
                     fs::last_write_time(file, ignored).time_since_epoch().count());
}

// Found as libkiln is loaded: its path may be relative to that working directory, and the file may
// be replaced later.
const fs::path own_file = [] {
  std::error_code ignored;
  return fs::weakly_canonical(boost::dll::this_line_location(ignored), ignored);
}();
const fs::path own_plugin_folder = own_file.parent_path() / "kiln";
const std::string own_build = identify(own_file);

void check_whole(const fs::path& path) {
  std::error_code no_file;
  const std::uint64_t size = fs::file_size(path, no_file);
  if (no_file) fail(Status::unavailable, "cannot load {}: {}", path.string(), no_file.message());
  std::array<char, sizeof(Elf64_Ehdr)> start{};
  std::ifstream(path, std::ios::binary).read(start.data(), start.size());
  if (const std::uint64_t needed = least_elf_size(std::as_bytes(std::span(start))); needed > size) {
    fail(Status::unavailable, "{} is cut short: it has {} of {} bytes", path.string(), size,
         needed);
  }
}

const kiln_abi_plugin& open_table(const fs::path& path) {
  check_whole(path);
  namespace mode = boost::dll::load_mode;
  std::unique_ptr<boost::dll::shared_library> library;
  try {
    library = std::make_unique<boost::dll::shared_library>(path, mode::rtld_now | mode::rtld_local);
  } catch (const std::exception& error) {
    fail(Status::unavailable, "cannot load {}: {}", path.string(), error.what());
  }
  if (!library->has(entry_name)) {
    fail(Status::unavailable, "{} is not a kiln plugin: it has no {}", path.string(), entry_name);
  }
  const kiln_abi_plugin* table = library->get<decltype(kiln_plugin_entry)>(entry_name)();
  if (table == nullptr) fail(Status::unavailable, "{} gave no table of functions", path.string());
  static auto* const keep_loaded = new std::vector<decltype(library)>;
  keep_loaded->push_back(std::move(library));
  return *table;
}

}  // namespace

std::map<std::string, fs::path> Plugin::find_all() {
  std::vector<fs::path> folders = search_path("KILN_PLUGIN_PATH");
  folders.push_back(own_plugin_folder);

  std::map<std::string, fs::path> found;
  for (const fs::path& folder : folders) {
    std::error_code unreadable;
    for (const fs::path& file : fs::directory_iterator(folder, unreadable)) {
      const std::string stem = file.stem().string();
      if (file.extension() == ".so" && stem.starts_with(file_prefix)) {
        found.emplace(stem.substr(file_prefix.size()), file);
      }
    }
  }
  return found;
}

const Plugin& Plugin::load(std::string_view name) {
  const auto files = find_all();
  const auto file = files.find(std::string(name));
  if (file == files.end()) {
    fail(Status::unavailable, "no backend '{}' in KILN_PLUGIN_PATH or {}: {}", name,
         own_plugin_folder.string(), suggest(name, names_in(files)));
  }

  static std::mutex mutex;
  // Objects may outlive statics.
  static auto* const loaded = new std::map<fs::path, std::unique_ptr<Plugin>>;
  [[maybe_unused]] static const int at_fork =
      pthread_atfork([] { mutex.lock(); }, [] { mutex.unlock(); },
                     [] {
                       for (const auto& [path, plugin] : *loaded) plugin->forget_driver();
                       mutex.unlock();
                     });
  const std::scoped_lock lock(mutex);
  if (!loaded->contains(file->second))
    loaded->emplace(file->second, std::unique_ptr<Plugin>(new Plugin(file->first, file->second)));
  return *loaded->at(file->second);
}

Plugin::Plugin(std::string name, fs::path path)
    : name_(std::move(name)), path_(std::move(path)), build_(own_build + identify(path_)) {
  const kiln_abi_plugin& table = open_table(path_);
  if (table.version != KILN_ABI_VERSION || table.struct_size != sizeof table) {
    fail(Status::unavailable,
         "{} was built for plugin ABI {} with a table of {} bytes, but this kiln has {} with {}: "
         "rebuild it",
         path_.string(), table.version, table.struct_size, KILN_ABI_VERSION, sizeof table);
  }
  table_ = table;
  manifest_ = call(&kiln_abi_plugin::describe).as<backend::Manifest>();
  log(fmt::format("loaded {}", path_.string()));
}

bool Plugin::has_altered_compiler() const {
  for (const std::string& variable : manifest_.compiler_variables) {
    if (!environment(variable.c_str()).empty()) has_altered_compiler_ = true;
  }
  return has_altered_compiler_;
}

void Plugin::forget_driver() {
  // A thread that was in a vendor's library has left its locks held, the compiler's too.
  const bool was_busy = vendor_calls_ > 0;
  const bool has_lost_driver = has_driver_ && (!manifest_.survives_fork || held_mutexes_ > 0);
  if (!has_lost_driver && !was_busy) return;
  is_inherited_ = true;
  table_ = {.target = was_busy ? nullptr : table_.target,
            .generate = table_.generate,
            .compile = was_busy ? nullptr : table_.compile};
}

void ReleaseObject::operator()(kiln_abi_object* object) const {
  if (!plugin->is_inherited_) plugin->table_.release(object);
}

void Plugin::receive(void* reply, kiln_abi_bytes bytes) {
  const auto* first = static_cast<const std::byte*>(bytes.data);
  static_cast<Reply*>(reply)->record.assign(first, first + bytes.size);
}

void Plugin::fail_without_function() const {
  if (!is_inherited_) fail(Status::unavailable, "{} lacks a function: rebuild it", path_.string());
  if (manifest_.survives_fork) {
    fail(Status::unavailable,
         "cannot use '{}' after fork, since another thread of the parent process was planning with "
         "it: fork while none is",
         name_);
  }
  fail(Status::unavailable,
       "cannot use '{}' after fork, since the parent process had started its driver: fork before "
       "kiln lists or opens a device, or start a new program, as Python's 'spawn' method does",
       name_);
}

void Plugin::fail_with(kiln_abi_status status, const Reply& reply) const {
  const std::string message(reinterpret_cast<const char*>(reply.record.data()),
                            reply.record.size());
  if (const std::size_t end = message.find('\0');
      end != std::string::npos &&
      status == static_cast<kiln_abi_status>(Status::invalid_argument)) {
    throw ParameterError(message.substr(end + 1), message.substr(0, end));
  }
  if (status > 0 && status < static_cast<kiln_abi_status>(Status::failed)) {
    throw Error(static_cast<Status>(status), message);
  }
  fail(Status::failed, "{}: {}", path_.string(), message);
}

}  // namespace kiln
