#include <gmock/gmock.h>

#include "support/environment.hpp"
#include "support/guarded_product.hpp"
#include "support/operators.hpp"

namespace kiln::test {
namespace {

namespace fs = std::filesystem;
using testing::HasSubstr;

class Cache : public OpenclTest {
 protected:
  /// Plans and checks a product, and returns what kiln said meanwhile.
  std::string run() const {
    const ScopedVariable log("KILN_LOG", "1");
    testing::internal::CaptureStderr();
    const MatmulPlan plan = device().plan(matmul_, {.variant = "stream-c:default"});
    EXPECT_TRUE(GuardedProduct(device(), matmul_, Placement::aligned(5)).check(plan));
    return testing::internal::GetCapturedStderr();
  }

  const Matmul matmul_{.a = {from_rows({{1, 2}})}};
  const ScopedFolder cache_{"KILN_CACHE_DIR"};
};

TEST_F(Cache, SparesTheSecondCompile) {
  EXPECT_THAT(run(), HasSubstr("compiling"));
  EXPECT_THAT(run(), testing::Not(HasSubstr("compiling")));
  EXPECT_EQ(cache_info().binaries, 2);  // By its source, and ready to load.
  EXPECT_EQ(fs::status(cache_.path() / "binaries").permissions(), fs::perms::owner_all);
  clear_binaries();
  EXPECT_THAT(run(), HasSubstr("compiling"));
}

TEST_F(Cache, NeverServesAnotherProductsKernel) {
  for (const Matmul& matmul :
       {matmul_, Matmul{.a = matmul_.a, .alpha = 2}, Matmul{.a = matmul_.a, .beta = 0.5},
        Matmul{.a = matmul_.a, .beta = 0.25}, Matmul{.a = {from_rows({{1, 3}})}}}) {
    const MatmulPlan plan = device().plan(matmul, {.variant = "looped:default"});
    EXPECT_TRUE(GuardedProduct(device(), matmul, Placement::aligned(5)).check(plan));
  }
}

TEST_F(Cache, ThatCannotBeWrittenIsAWarning) {
  cache_.write("file", "");
  const ScopedVariable under_a_file("KILN_CACHE_DIR", (cache_.path() / "file" / "kiln").string());
  EXPECT_THAT(run(), HasSubstr("warning: cannot write to the cache"));
}

}  // namespace
}  // namespace kiln::test
