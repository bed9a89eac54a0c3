// Real operators from --cases: every candidate that the device's config would try on each.
#include <atomic>
#include <fstream>
#include <iostream>
#include <nlohmann/json.hpp>

#include "conformance/subject.hpp"
#include "matrix_files/matrix_file.hpp"

namespace kiln::test {
namespace {

using Sweep = Conformance;

Matmul to_matmul(const nlohmann::json& item, const std::filesystem::path& folder) {
  Matmul matmul{.dtype = item.value("dtype", "f64") == "f32" ? DType::f32 : DType::f64,
                .alpha = item.value("alpha", 1.0),
                .beta = item.value("beta", 0.0)};
  for (const std::string file : item.at("a")) matmul.a.push_back(cli::read_operator(folder / file));
  return matmul;
}

TEST_F(Sweep, EveryCandidateOnEveryCase) {
  if (subject().cases.empty()) GTEST_SKIP() << "no --cases were given";
  const auto cases = nlohmann::json::parse(std::ifstream(subject().cases));
  const DeviceInfo& info = device().info();
  const std::int64_t wide = info.is_cpu ? 1'003 : 100'003;

  std::atomic<int> checked = 0;
  in_parallel(cases.size(), [&](std::size_t i) {
    SCOPED_TRACE(cases[i].dump());
    const Matmul matmul = to_matmul(cases[i], std::filesystem::path(subject().cases).parent_path());
    std::vector<MatmulPlan> plans;
    std::vector<MatmulPlan>
        for_odd_strides;  // The rest would only run their common fallback again.
    for (const GeneratedKernel& kernel : generate(matmul, {info.backend, info.architecture})) {
      if (!kernel.refusal.empty()) continue;
      plans.push_back(device().plan(matmul, {.variant = kernel.variant}));
      if (plans.size() == 1 || kernel.alignment <= size_of(matmul.dtype))
        for_odd_strides.push_back(plans.back());
    }
    EXPECT_FALSE(plans.empty());
    checked += static_cast<int>(plans.size());

    for (const std::int64_t n : {std::int64_t{1}, std::int64_t{65}, wide}) {
      for (const bool odd : {false, true}) {
        const GuardedProduct product(device(), matmul,
                                     odd ? Placement::odd(n) : Placement::aligned(n));
        for (const MatmulPlan& plan : odd ? for_odd_strides : plans)
          EXPECT_TRUE(product.check(plan));
      }
    }
  });
  std::cout << "checked " << checked << " kernels on " << cases.size() << " cases\n";
}

}  // namespace
}  // namespace kiln::test
