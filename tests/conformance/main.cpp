// kiln-conformance --backend=NAME[:DEVICE] [--cases=FILE] [--also-config=ARCH]...
//                  [--seed=N] [--draws=N] [GoogleTest flags]
#include <charconv>
#include <iostream>
#include <string_view>

#include "conformance/subject.hpp"

namespace {

bool is_count(std::string_view text) {
  int count = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), count);
  return error == std::errc() && end == text.end() && count > 0;
}

}  // namespace

int main(int argc, char** argv) {
  constexpr int bad_usage = 2;
  constexpr int all_skipped = 77;

  testing::InitGoogleTest(&argc, argv);
  kiln::test::Subject& subject = kiln::test::subject();
  for (const std::string_view argument : std::span(argv, argc).subspan(1)) {
    const std::string value(argument.substr(argument.find('=') + 1));
    if (argument.starts_with("--backend=")) {
      subject.backend = value;
    } else if (argument.starts_with("--cases=")) {
      subject.cases = value;
    } else if (argument.starts_with("--also-config=")) {
      subject.also_configs.push_back(value);
    } else if (argument.starts_with("--seed=") && is_count(value)) {
      subject.seed = std::stoi(value);
    } else if (argument.starts_with("--draws=") && is_count(value)) {
      subject.draws = std::stoi(value);
    } else {
      std::cerr << "cannot read the argument " << argument << "\n";
      return bad_usage;
    }
  }
  if (subject.backend.empty() && !GTEST_FLAG_GET(list_tests)) {
    std::cerr << "name a backend: --backend=NAME\n";
    return bad_usage;
  }

  const int status = RUN_ALL_TESTS();
  const testing::UnitTest& run = *testing::UnitTest::GetInstance();
  const bool ran_nothing = run.skipped_test_count() > 1 && run.successful_test_count() == 0;
  return status == 0 && ran_nothing ? all_skipped : status;
}
