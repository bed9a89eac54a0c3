#include "kiln/cache.hpp"

#include <fmt/format.h>

#include "commands/commands.hpp"
#include "io/messages.hpp"
#include "json/descriptions.hpp"

namespace kiln::cli {

Exit execute(const ShowCache& command) {
  const CacheInfo cache = cache_info();
  Output(command.output, command.json ? Contents::cache_info : Contents::text)
      .save(command.json
                ? cache_json(cache)
                : fmt::format("folder          {}\n"
                              "binaries        {} ({:.1f} MB)\n"
                              "tuning records  {}\n",
                              printable(cache.folder), cache.binaries,
                              static_cast<double>(cache.binary_bytes) / 1e6, cache.tuning_records));
  return Exit::done;
}

Exit execute(const ClearCache& command) {
  const CacheInfo cache = command.tuning_records ? clear_cache() : cache_info();
  if (!command.tuning_records) clear_binaries();
  say(fmt::format("removed {} binaries and {} {} tuning records in {}", cache.binaries,
                  command.tuning_records ? "removed" : "kept", cache.tuning_records, cache.folder));
  return Exit::done;
}

}  // namespace kiln::cli
