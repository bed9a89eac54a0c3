#include <gmock/gmock.h>

#include <sstream>

#include "support/environment.hpp"

namespace kiln::test {
namespace {

std::string unindented(const std::filesystem::path& file) {
  std::istringstream lines(read_text(KILN_SOURCE_DIR / file));
  std::string text;
  for (std::string line; std::getline(lines >> std::ws, line);) text += line + '\n';
  return text;
}

TEST(Tutorial, ShowsTheCodeThatTheExampleRuns) {
  const std::string page = unindented("docs/tutorial.md");
  const std::string program = unindented("examples/tutorial.cpp");
  const std::string opening = "```cpp\n";
  int listings = 0;
  for (std::size_t at = page.find(opening); at != std::string::npos; at = page.find(opening, at)) {
    at += opening.size();
    const std::string listing = page.substr(at, page.find("```", at) - at);
    EXPECT_NE(program.find(listing), std::string::npos) << listing;
    ++listings;
  }
  EXPECT_GT(listings, 0);
}

}  // namespace
}  // namespace kiln::test
