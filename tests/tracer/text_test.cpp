#include <cmath>
#include <fstream>
#include <sstream>

#include "tracer/graphs.hpp"

namespace kiln::element {
namespace {

/// What users have stored must keep loading, so this text is never changed.
const std::string version_1 = R"(kiln element function 1
name "example"
array a0 "u" 2 3
scalar a1 "nu"
result r0 "v" 5
matrix m0 2 3
  row 0:3 = 0.5 1 -2
  row 2 = 1
f0 1 = scalar a1
f1 3 = input a0 at 3:6
f2 2 = apply m0 to f1
f3 5 = gather f2 f0 at 1 0 2*3
f4 5 = constant 1 2 0.1 -0 inf
f5 5 = multiply f3 f4
store r0 5 = f5 at 0:5
end
)";

std::string replaced(std::string text, std::string_view old, std::string_view fresh) {
  for (std::size_t at = 0; (at = text.find(old, at)) != std::string::npos; at += fresh.size())
    text.replace(at, old.size(), fresh);
  return text;
}

TEST(SavedText, IsVersion1) {
  Tracer tracer("example");
  const Array u = tracer.array("u", {2, 3});
  const Field nu = tracer.scalar("nu");
  const Field w = from_rows({{0.5, 1, -2}, {0, 0, 1}}) * u[1];
  const Field mixed = concatenate({w[1], w[0], nu, nu, nu});
  tracer.result("v", mixed * tracer.constant(Reals{1, 2, 0.1, -0.0, INFINITY}));
  EXPECT_EQ(tracer.finish().save(), version_1);
  EXPECT_EQ(Function::load(version_1).save(), version_1);
}

TEST(SavedText, AVersion1FileKeepsItsMeaning) {
  std::ostringstream text;
  text << std::ifstream(KILN_VERSION_1_FILE).rdbuf();
  const Function function = Function::load(text.str());
  EXPECT_EQ(function.name(), "caf\xc3\xa9");

  const double x = 0.75, y = 3;
  const std::vector<Reals> arguments{{0, 1, 2, 3, 4, 5, 6, 7}, {y}, {x}};
  const std::vector<Estimate> found = evaluate(traced_graph(function), arguments, DType::f64);
  EXPECT_THAT(found[0].values, ElementsAre(0, -23, 0.1 * y, 0, -HUGE_VAL));
  // clang-format off
  const Reals each{
      -x, x, 1, 0, 0, 1, 0, 1, std::sqrt(x), std::cbrt(x), std::exp(x), std::exp2(x), std::expm1(x),
      std::log(x), std::log2(x), std::log10(x), std::log1p(x), std::sin(x), std::cos(x),
      std::tan(x), std::asin(x), std::acos(x), std::atan(x), std::sinh(x), std::cosh(x),
      std::tanh(x), std::asinh(x), std::atanh(x), std::acosh(y),
      x + y, x - y, x * y, x / y, x, x, y, x, y, 1, 1, 0, 1, x, std::hypot(x, y), std::pow(x, y),
      std::atan2(x, y), y};
  // clang-format on
  EXPECT_THAT(found[1].values, testing::Pointwise(testing::DoubleEq(), each));
}

TEST(SavedText, ReadsTheSameFromOtherEditors) {
  const std::string text = "\xef\xbb\xbf" + replaced(version_1, "\n", " \t\r\n\r\n");
  EXPECT_EQ(Function::load(text).save(), version_1);
  EXPECT_EQ(Function::load(version_1.substr(0, version_1.size() - 1)).save(), version_1);
  EXPECT_EQ(Function::load(replaced(version_1, "\n", "\r # A note.\r")).save(), version_1);
  EXPECT_TRUE(rejects("line 17 ", [] { Function::load(replaced(version_1, "\n", "\r\n") + "x"); }));
  EXPECT_TRUE(rejects("it is in UTF-16", [] { Function::load({"\xff\xfek\0", 4}); }));
}

TEST(SavedText, KeepsAnyName) {
  std::string name = "\nend\n*/ \\x41 ";
  for (int byte = 0; byte < 256; ++byte) name += static_cast<char>(byte);
  Tracer tracer(name);
  tracer.result("", tracer.array(name, {2}));
  const Function loaded = Function::load(tracer.finish().save());
  EXPECT_EQ(loaded.name(), name);
  EXPECT_EQ(loaded.arguments()[0].name, name);
  EXPECT_EQ(loaded.results()[0].name, "");
}

TEST(SavedText, IsExact) {
  std::mt19937 random(1);
  Reals values = random_reals(20, random);
  values.insert(values.end(), {5e-324, 1.7976931348623157e308, -HUGE_VAL, NAN});
  Indices index(values.size());
  for (std::int32_t& place : index) place = static_cast<std::int32_t>(random() % 3);

  Tracer tracer("f");
  const Field u = test::random_operator(30, 30, 0.1) * tracer.array("u", {30});
  tracer.result("v", {gather(u, index) / tracer.constant(values), sum(u), max(pow(u, 3))});
  const Function function = tracer.finish();
  EXPECT_EQ(wire::encode(traced_graph(Function::load(function.save()))),
            wire::encode(traced_graph(function)));
}

TEST(SavedText, IsRefusedWhereverItIsCut) {
  for (std::size_t size = 0; size + 1 < version_1.size(); ++size)
    EXPECT_TRUE(rejects("line ", [&] { Function::load(version_1.substr(0, size)); })) << size;
}

TEST(SavedText, IsRefusedWithoutAnyOneLine) {
  for (std::size_t at = 0; at < version_1.size(); at = version_1.find('\n', at) + 1) {
    const std::string text = version_1.substr(0, at) + version_1.substr(version_1.find('\n', at));
    EXPECT_TRUE(rejects("line ", [&] { Function::load(text); })) << text;
  }
}

TEST(SavedText, DamageIsNamedWithItsLine) {
  struct Damage {
    const char* old;
    const char* fresh;
    int line;
    const char* message;
  };
  for (const Damage& damage : std::vector<Damage>{
           {"function 1", "function 2", 1, "it has version 2, but this kiln reads version 1"},
           {"\"example\"", "\"\\x4\"", 2, "expected x and two hexadecimal digits"},
           {"\"u\" 2 3", "\"u\" 2000 3000", 3, "\"u\" has the shape (2000, 3000)"},
           {"\"nu\"", "\"nu\" 3", 4, "expected the end of the line"},
           {"m0 2 3", "m0 2000000000 3", 6, "the number of rows of a matrix"},
           {"0.5 1 -2", "0.5 1,0 -2", 7, "expected a number, but found \"1,0\""},
           {"0.5 1 -2", "0.5 nan -2", 7, "entry (0, 1)"},
           {"row 2", "row 3", 8, "there is no column 3"},
           {"3:6", "0:2000000000", 10, "there are more than 3 indices"},
           {"3:6", "3:6:0", 10, "expected an index"},
           {"3:6", "4:7", 10, "there is no \"u\" entry 6"},
           {"f2 2 =", "f2 3 =", 11, "the field has 2 points, not 3"},
           {"to f1", "to f2", 11, "expected a label with f"},
           {"2*3", "2*2", 12, "there are 4 indices, not 5"},
           {"multiply", "pass", 14, "there is no point-wise function"},
           {"end\n", "end\nend\n", 17, "expected nothing after"}}) {
    const std::string message =
        "line " + std::to_string(damage.line) + " of the saved function: " + damage.message;
    const std::string text = replaced(version_1, damage.old, damage.fresh);
    EXPECT_TRUE(rejects(message, [&] { Function::load(text); }));
  }
}

}  // namespace
}  // namespace kiln::element
