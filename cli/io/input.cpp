#include "io/input.hpp"

#include <fmt/format.h>
#include <fnmatch.h>
#include <iconv.h>
#include <sys/stat.h>

#include <array>
#include <cerrno>
#include <cstdint>
#include <cstdio>
#include <memory>
#include <system_error>
#include <utility>

#include "fail.hpp"
#include "io/claims.hpp"

namespace kiln::cli {
namespace {

struct CloseFile {
  void operator()(std::FILE* file) const {
    if (file != stdin) std::fclose(file);
  }
};

[[noreturn]] void cannot_read(const std::filesystem::path& path) {
  reject("cannot read {}: {}", path.string(), std::generic_category().message(errno));
}

/// Windows PowerShell redirects output as UTF-16, and Excel saves "Unicode text" in it.
std::string utf8_of_utf16(const std::filesystem::path& name, std::string bytes) {
  std::string text(bytes.size() / 2 * 3, '\0');
  char *from = bytes.data(), *to = text.data();
  std::size_t unread = bytes.size(), room = text.size();
  iconv_t converter = iconv_open("UTF-8", "UTF-16");
  if (reinterpret_cast<std::intptr_t>(converter) == -1) cannot_read(name);
  iconv(converter, &from, &unread, &to, &room);
  iconv_close(converter);
  if (unread > 0) {
    reject("{}: its UTF-16 is damaged or cut short after {} bytes", name.string(),
           bytes.size() - unread);
  }
  text.resize(text.size() - room);
  return text;
}

}  // namespace

std::string read_bytes(const std::filesystem::path& path, const Preview& preview) {
  const std::unique_ptr<std::FILE, CloseFile> file(path == "-" ? stdin
                                                               : std::fopen(path.c_str(), "rb"));
  if (!file) cannot_read(path);
  claim_input(path);
  std::string bytes;
  const auto read_block = [&] {
    std::array<char, 65536> block;
    const std::size_t size = std::fread(block.data(), 1, block.size(), file.get());
    bytes.append(block.data(), size);
    return size == block.size();
  };
  bool has_more = read_block();
  if (struct stat facts{}; has_more && fstat(fileno(file.get()), &facts) == 0 &&
                           std::cmp_greater(facts.st_size, bytes.size())) {
    if (preview) preview(bytes, facts.st_size - bytes.size());
    bytes.reserve(facts.st_size);
  }
  while (has_more) has_more = read_block();
  if (std::ferror(file.get())) cannot_read(path);
  return bytes;
}

std::string decode_text(const std::filesystem::path& name, std::string bytes) {
  if (bytes.starts_with("\xff\xfe") || bytes.starts_with("\xfe\xff")) {
    return utf8_of_utf16(name, std::move(bytes));
  }
  if (bytes.starts_with("\xef\xbb\xbf")) bytes.erase(0, 3);
  return bytes;
}

std::string excerpt(std::string_view text) {
  constexpr std::size_t longest = 40;
  std::string shown;
  for (const unsigned char c : text.substr(0, longest)) {
    shown += c >= ' ' && c <= '~' ? fmt::format("{:c}", c) : fmt::format("\\x{:02x}", c);
  }
  return fmt::format("'{}{}'", shown, text.size() > longest ? "..." : "");
}

bool matches(const char* pattern, std::string_view text) {
  return fnmatch(pattern, std::string(text).c_str(), 0) == 0;
}

std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) {
    if (c >= 'A' && c <= 'Z') c = static_cast<char>(c - 'A' + 'a');
  }
  return lower;
}

}  // namespace kiln::cli
