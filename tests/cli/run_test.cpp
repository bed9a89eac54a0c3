#include "fixtures.hpp"

namespace kiln::cli {
namespace {

class RunMatmul : public DeviceTest {
 protected:
  std::string run(std::vector<std::string> arguments) const {
    arguments.insert(arguments.begin(), {"run", "matmul", "-b", "opencl"});
    return output_of(arguments);
  }

  const std::string product_ = array(2, 2, "7 15 10 18");
};

TEST_F(RunMatmul, AutoSaysWhatItChoseAndPrintsOnlyTheProduct) {
  const Reply reply = kiln({"run", "matmul", "a.mtx", "b.mtx"});
  EXPECT_EQ(reply.status, 0);
  EXPECT_EQ(reply.out, product_);
  EXPECT_THAT(reply.err, testing::MatchesRegex("kiln: using [a-z]+ on .+\n"));
}

TEST_F(RunMatmul, ScalesAndSumsTermsIntoAFile) {
  write("a2.mtx", array(2, 1, "1 -1"));
  write("b2.mtx", array(1, 2, "100 200"));
  write("c.mtx", array(2, 2, "2 4 6 8"));
  EXPECT_EQ(run({"a.mtx", "b.mtx", "a2.mtx", "b2.mtx", "--alpha", "-2", "--beta", "0.5", "--c",
                 "c.mtx", "-o", "d.mtx"}),
            "");
  EXPECT_EQ(read("d.mtx"), array(2, 2, "-213 172 -417 368"));
}

TEST_F(RunMatmul, ComputesAndPrintsInTheChosenType) {
  write("third.mtx", array(1, 1, "0.3333333333333333"));
  write("two.mtx", array(1, 1, "2"));
  EXPECT_EQ(run({"two.mtx", "third.mtx"}), array(1, 1, "0.6666666666666666"));
  EXPECT_EQ(run({"two.mtx", "third.mtx", "--dtype", "f32"}), array(1, 1, "0.6666667"));
}

TEST_F(RunMatmul, NansComeFromBButNotFromAnUnusedC) {
  write("c.mtx", array(2, 2, "nan nan nan nan"));
  EXPECT_EQ(run({"a.mtx", "b.mtx", "--c", "c.mtx", "--beta", "0"}), product_);
  write("two.mtx", array(1, 1, "2"));
  write("odd.mtx", array(1, 3, "nan -inf 1"));
  EXPECT_EQ(run({"two.mtx", "odd.mtx"}), array(1, 3, "nan -inf 2"));
}

TEST_F(RunMatmul, TakesABWithNoColumns) {
  write("empty.mtx", array(3, 0, ""));
  EXPECT_EQ(run({"a.mtx", "empty.mtx"}), array(2, 0, ""));
}

TEST_F(RunMatmul, WritesThroughALinkAndKeepsPermissions) {
  namespace fs = std::filesystem;
  fs::permissions(write("private.mtx", array(1, 1, "0")),
                  fs::perms::owner_read | fs::perms::owner_write);
  fs::create_symlink("private.mtx", path("link.mtx"));
  run({"a.mtx", "b.mtx", "-o", "link.mtx"});
  EXPECT_EQ(read("private.mtx"), product_);
  EXPECT_EQ(fs::status(path("private.mtx")).permissions(),
            fs::perms::owner_read | fs::perms::owner_write);
  EXPECT_THAT(files(), testing::ElementsAre("a.mtx", "b.mtx", "link.mtx", "private.mtx"));
}

TEST_F(RunMatmul, AFullDiskIsAFailure) {
  expect_refusal({"run", "matmul", "a.mtx", "b.mtx", "-b", "opencl", "-o", "/dev/full"}, 1,
                 "No space left");
}

TEST_F(RunMatmul, AnUnknownVariantLeavesTheOutputAsItWas) {
  write("c.mtx", array(1, 1, "0"));
  expect_refusal(
      {"run", "matmul", "a.mtx", "b.mtx", "-b", "opencl", "--variant", "stream-x", "-o", "c.mtx"},
      2, "stream-x");
  EXPECT_EQ(read("c.mtx"), array(1, 1, "0"));
}

TEST_F(RunMatmul, AMalformedConfigIsNamed) {
  write("configs/opencl/default.yaml", "matmul: [\n");
  environment_["KILN_CONFIG_PATH"] = path("configs");
  expect_refusal({"run", "matmul", "a.mtx", "b.mtx", "-b", "opencl", "-o", "c.mtx"}, 2,
                 "default.yaml");
}

}  // namespace
}  // namespace kiln::cli
