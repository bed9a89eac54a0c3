// kiln-conformance --backend=NAME[:DEVICE] [--cases=FILE] [--also-config=ARCH]...
//                  [--seed=N] [--draws=N] [GoogleTest flags]
#include <iostream>
#include <string_view>

#include "conformance/subject.hpp"
#include "runtime/environment.hpp"

int main(int argc, char** argv) {
  constexpr int bad_usage = 2;
  constexpr int all_skipped = 77;

  testing::InitGoogleTest(&argc, argv);
  kiln::test::Subject& subject = kiln::test::subject();
  for (const std::string_view argument : std::span(argv, argc).subspan(1)) {
    const std::string value(argument.substr(argument.find('=') + 1));
    const int count = kiln::parse_count(value).value_or(0);
    if (argument.starts_with("--backend=")) {
      subject.backend = value;
    } else if (argument.starts_with("--cases=")) {
      subject.cases = value;
    } else if (argument.starts_with("--also-config=")) {
      subject.also_configs.push_back(value);
    } else if (argument.starts_with("--seed=") && count > 0) {
      subject.seed = count;
    } else if (argument.starts_with("--draws=") && count > 0) {
      subject.draws = count;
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
