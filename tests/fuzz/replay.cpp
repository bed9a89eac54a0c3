// kiln-fuzz FOLDER: gives each file to the target that the folder is named after. Those whose names
// start with "bad-" must be refused and the others accepted, so a seed cannot go stale unnoticed.
#include <exception>
#include <iostream>

#include "fuzz/target.hpp"
#include "support/environment.hpp"

int main(int argc, char** argv) try {
  using namespace kiln::fuzz;
  require(argc == 2);
  const std::filesystem::path folder = argv[1];
  require(!is_empty(folder));
  FuzzTarget& accepts = start_target(folder.filename());
  for (const std::filesystem::path& seed : std::filesystem::directory_iterator(folder)) {
    std::cerr << seed.string() << '\n';
    require(accepts(kiln::test::read_text(seed)) != seed.filename().string().starts_with("bad-"));
  }
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
