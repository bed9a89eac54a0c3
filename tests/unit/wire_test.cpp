#include "kiln/sdk/wire.hpp"

#include "support/environment.hpp"

namespace kiln::test {
namespace {

struct Sample {
  std::string name;
  std::vector<double> values{1};
  std::map<std::string, std::optional<int>> options{};
};
void fields(auto& io, Sample& s) { io(s.name, s.values, s.options); }

const Sample sample{"a", {2.5, -3}, {{"set", 4}, {"unset", std::nullopt}}};

TEST(Wire, RoundTrips) {
  Sample read;
  wire::decode(wire::encode(sample), read);
  EXPECT_EQ(read.name, sample.name);
  EXPECT_EQ(read.values, sample.values);
  EXPECT_EQ(read.options, sample.options);
}

TEST(Wire, RefusesARecordThatIsCutShort) {
  const Bytes whole = wire::encode(sample);
  for (std::size_t size = 0; size < whole.size(); ++size) {
    Sample read;
    EXPECT_TRUE(fails(Status::failed, "cut short",
                      [&] { wire::decode(std::span(whole).first(size), read); }));
  }
}

}  // namespace
}  // namespace kiln::test
