#include "kiln/sdk/wire.hpp"

#include "support/environment.hpp"

namespace kiln::test {
namespace {

struct Older {
  std::string name;
};
void fields(auto& io, Older& o) { io(o.name); }

struct Newer {
  std::string name;
  std::vector<double> values{1};
  std::map<std::string, std::optional<int>> options{};
};
void fields(auto& io, Newer& n) { io(n.name, n.values, n.options); }

const Newer sample{"a", {2.5, -3}, {{"set", 4}, {"unset", std::nullopt}}};

TEST(Wire, RoundTrips) {
  Newer read;
  wire::decode(wire::encode(sample), read);
  EXPECT_EQ(read.name, sample.name);
  EXPECT_EQ(read.values, sample.values);
  EXPECT_EQ(read.options, sample.options);
}

TEST(Wire, AnOlderReaderSkipsNewMembers) {
  Older read;
  int after = 0;
  wire::decode(wire::encode(sample, 7), read, after);
  EXPECT_EQ(read.name, "a");
  EXPECT_EQ(after, 7);
}

TEST(Wire, ANewerReaderKeepsItsDefaults) {
  Newer read;
  int after = 0;
  wire::decode(wire::encode(Older{"b"}, 7), read, after);
  EXPECT_EQ(read.name, "b");
  EXPECT_EQ(read.values, std::vector{1.0});
  EXPECT_EQ(after, 7);
}

TEST(Wire, RefusesARecordThatIsCutShort) {
  const Bytes whole = wire::encode(sample);
  for (std::size_t size = 1; size < whole.size(); ++size) {
    Newer read;
    EXPECT_TRUE(fails(Status::failed, "cut short",
                      [&] { wire::decode(std::span(whole).first(size), read); }));
  }
}

}  // namespace
}  // namespace kiln::test
