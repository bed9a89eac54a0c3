#pragma once

// The files that this command reads and those that it will replace. No file may be both, under any
// of its names: the later of the two claims ends the command, before anything is written.

#include <filesystem>

namespace kiln::cli {

/// "-" is the file behind standard input, if there is one.
void claim_input(const std::filesystem::path& path);
void claim_output(const std::filesystem::path& path);

/// Lets the command read an output, to carry its contents over.
void allow_reading(const std::filesystem::path& output);

}  // namespace kiln::cli
