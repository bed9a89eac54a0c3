/// @file
/// The folder in which kiln keeps compiled kernels and tuning records.
///
/// Only its user can read it. Each file is written under a unique name and then renamed, so
/// processes share the folder without locks.
///
/// # Compiled kernels
///
/// `binaries/` holds them under a hash of the backend, architecture, compiler and source, each with
/// a checksum. A kernel that a plan uses is also kept with its tables, under its problem, its
/// variant and the builds of libkiln and the plugin, so that a later plan need not generate it.
///
/// - A source that includes a file is compiled each time, since the file may have changed. So is
///   every source while an environment variable changes the compiler's options, as
///   `POCL_EXTRA_BUILD_FLAGS` and `HIPRTC_COMPILE_OPTIONS_APPEND` do.
/// - The binaries with the oldest access times are removed to keep within `KILN_CACHE_LIMIT_MB`. A
///   process checks when it first writes, and then after each sixteenth of the limit, so they can
///   exceed it by that much for each process. Tuning records, of about 300 bytes each, are never
///   evicted.
///
/// # Faults
///
/// No fault in the folder changes a result or stops a plan.
///
/// - A full or read-only disk gives a warning, and what is stored is still used.
/// - If a writer is killed, the old entry or record stays. A later write removes any hidden file of
///   it that is an hour old.
/// - Processes that start together all succeed, even while one clears the cache. Of those that tune
///   one problem, the last to finish gives the record.
/// - A damaged binary is compiled again.
/// - A damaged tuning record is skipped with a warning, and the next tuning replaces it. A variant
///   in it that the backend does not know is passed over.
/// - A record that cannot be read gives a warning, and tuning leaves it as it is.
/// - A record from a newer kiln is skipped. Neither tuning nor clearing changes it, and both say
///   so.
/// - If `binaries/` or `tuning/` is open to other users, kiln makes it private. A binary that
///   another user could have written is never run.
/// - If either belongs to another user, or its file system maps it to one, kiln warns, and does not
///   read, write or clear it.
#pragma once

#include <cstdint>
#include <string>

#include "kiln/export.hpp"

namespace kiln {

struct CacheInfo {
  std::string folder;  ///< `KILN_CACHE_DIR`, or `kiln` in the XDG cache folder.
  std::uint64_t binaries = 0;
  std::uint64_t binary_bytes = 0;
  std::uint64_t tuning_records = 0;
};

KILN_API CacheInfo cache_info();

/// Removes the compiled kernels, and has the drivers compile afresh, whatever their own caches
/// hold. Safe while other processes use the cache.
///
/// It writes a new number to `binaries/epoch`, from which later sources define a macro. It removes
/// nothing from a driver's cache, since other programs share those.
KILN_API void clear_binaries();
/// Forgets every tuned choice.
KILN_API void clear_tuning_records();
/// Does both, and returns what there was.
KILN_API CacheInfo clear_cache();

}  // namespace kiln
