#include <cmath>
#include <limits>

#include "fixtures.hpp"
#include "kiln/error.hpp"
#include "matrix_files/matrix_file.hpp"

namespace kiln::cli {
namespace {

using testing::ElementsAre;
using testing::FieldsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

constexpr double infinity = std::numeric_limits<double>::infinity();

std::string market(const std::string& kind, const std::string& body) {
  return "%%MatrixMarket matrix " + kind + '\n' + body;
}

std::string sparse(const std::string& body) { return market("coordinate real general", body); }

class MatrixMarket : public FolderTest {
 protected:
  std::vector<double> values(const std::string& text) const {
    return read_matrix(write("m.mtx", text)).values;
  }

  void expect_bad_operator(const std::string& text, const std::string& message) const {
    EXPECT_THAT([&] { read_operator(write("m.mtx", text)); },
                ThrowsMessage<Error>(HasSubstr("m.mtx:" + message)))
        << text;
  }

  void expect_bad_matrix(const std::string& text, const std::string& message) const {
    EXPECT_THAT([&] { values(text); }, ThrowsMessage<Error>(HasSubstr("m.mtx:" + message))) << text;
  }
};

TEST_F(MatrixMarket, ArraysAreListedByColumn) {
  EXPECT_THAT(read_matrix(write("m.mtx", array(2, 3, "1 4 2 5 3 6"))),
              FieldsAre(2, 3, ElementsAre(1, 2, 3, 4, 5, 6)));
}

TEST_F(MatrixMarket, DuplicatesAreSummedAndZerosDropped) {
  const std::string text = sparse("2 3 4\n2 3 0.5\n1 2 7\n1 1 0\n2 3 0.25\n");
  EXPECT_THAT(values(text), ElementsAre(0, 7, 0, 0, 0, 0.75));
  const Operator a = read_operator(write("m.mtx", text));
  EXPECT_EQ(a.rows(), 2);
  EXPECT_EQ(a.columns(), 3);
  EXPECT_THAT(std::vector(a.entries().begin(), a.entries().end()),
              ElementsAre(FieldsAre(0, 1, 7), FieldsAre(1, 2, 0.75)));
}

TEST_F(MatrixMarket, ReadsEveryFieldAndSymmetry) {
  EXPECT_THAT(values(market("coordinate integer general", "1 2 1\n1 2 -3\n")), ElementsAre(0, -3));
  EXPECT_THAT(values(market("coordinate pattern symmetric", "2 2 2\n1 1\n2 1\n")),
              ElementsAre(1, 1, 1, 0));
  EXPECT_THAT(values(market("coordinate real symmetric", "2 2 1\n1 2 5\n")),
              ElementsAre(0, 5, 5, 0));
  EXPECT_THAT(values(market("coordinate real skew-symmetric", "2 2 1\n2 1 5\n")),
              ElementsAre(0, -5, 5, 0));
  EXPECT_THAT(values(market("array real symmetric", "3 3\n1\n2\n3\n4\n5\n6\n")),
              ElementsAre(1, 2, 3, 2, 4, 5, 3, 5, 6));
  EXPECT_THAT(values(market("array real hermitian", "2 2\n1\n2\n3\n")), ElementsAre(1, 2, 2, 3));
  EXPECT_THAT(values(market("array integer skew-symmetric", "3 3\n1\n2\n3\n")),
              ElementsAre(0, -1, -2, 1, 0, -3, 2, 3, 0));
}

TEST_F(MatrixMarket, LayoutDoesNotMatter) {
  std::string utf16 = "\xff\xfe";
  for (const char c : array(1, 2, "1.5 -2")) utf16 += {c, '\0'};
  for (const std::string& text : std::vector<std::string>{
           "%%MatrixMarket matrix array real general\r\n1 2\r\n1.5\r\n-2\r\n",
           "%%MatrixMarket matrix array real general\r1 2\r1.5\r-2",
           "\xef\xbb\xbf%%MATRIXMARKET Matrix ARRAY Real General\n1 2\n+.15E1\n-0.2D+01\n",
           "\n%%MatrixMarket\tmatrix  array real general \n% \xff\n\n 1\t2\n\n1.5 % x\n-2.\n\n%\n",
           "Title\n% note\n%%MatrixMarket matrix array real general\n1.0 2e0\n1,5\n-2\n", utf16}) {
    EXPECT_THAT(values(text), ElementsAre(1.5, -2)) << text;
  }
}

TEST_F(MatrixMarket, OnlyOperandsMayBeEmptyOrNotFinite) {
  EXPECT_THAT(values(array(1, 3, "Inf -infinity NaN")),
              ElementsAre(infinity, -infinity, testing::IsNan()));
  EXPECT_THAT(read_matrix(write("m.mtx", array(3, 0, ""))), FieldsAre(3, 0, testing::IsEmpty()));
  expect_bad_operator(array(1, 2, "1 nan"), "4: an operator's entries must be finite");
  expect_bad_operator(array(3, 0, ""), "2: the number of columns is '0'");
}

TEST_F(MatrixMarket, TinyValuesUnderflowAndHugeOnesAreRefused) {
  EXPECT_THAT(values(array(1, 2, "5e-324 1e-400")), ElementsAre(5e-324, 0));
  expect_bad_matrix(array(1, 1, "1e400"), "3: '1e400' is outside the range of f64");
}

TEST_F(MatrixMarket, WrittenValuesReadBackExactly) {
  const HostMatrix<double> matrix{2, 3, {0.1, 1.0 / 3, -0.0, 5e-324, -infinity, 1e300}};
  const std::vector<double> again = values(format_matrix(matrix));
  EXPECT_EQ(again, matrix.values);
  EXPECT_TRUE(std::signbit(again.at(2)));
  EXPECT_EQ(format_matrix<float>({2, 2, {0.1F, 1.0F / 3, -std::nanf(""), 16777216}}),
            array(2, 2, "0.1 nan 0.33333334 16777216"));
}

TEST_F(MatrixMarket, BadHeadersAreNamed) {
  expect_bad_operator("", "1: the file is empty");
  expect_bad_operator("1 2\n3 4\n", "1: expected a Matrix Market banner");
  expect_bad_operator(market("array complex general", "1 1\n1 2\n"), "1: the field is 'complex'");
  expect_bad_operator(market("array real upper", "1 1\n1\n"), "1: the symmetry is 'upper'");
  expect_bad_operator(market("array pattern general", "1 1\n"), "1: a pattern must be");
  expect_bad_operator(market("array real symmetric", "1 2\n1\n2\n"), "2: a matrix with a symmetry");
  expect_bad_operator(sparse("% no more\n"), "2: the file ends before the matrix's size");
  expect_bad_operator(sparse("2 2\n"), "2: expected the size as 'rows columns entries'");
  expect_bad_operator(sparse("-1 2 0\n"), "2: the number of rows is '-1'");
}

TEST_F(MatrixMarket, BadEntriesAreNamed) {
  expect_bad_operator(sparse("2 2 1\r\n%\r\n0 1 1\r\n"), "4: the row is '0'");
  expect_bad_operator(sparse("2 2 1\n1 3 1\n"), "3: the column is '3'");
  expect_bad_operator(sparse("2 2 1\n1.5 1 1\n"), "3: the row is '1.5'");
  expect_bad_operator(sparse("2 2 1\n1 1 1,500\n"), "3: the comma in '1,500' could be");
  expect_bad_operator(sparse("2 2 1\n1 1 +-1\n"), "3: '+-1' is not a real number");
  expect_bad_operator(sparse("2 2 1\n1 1 \x1b[2J\n"), "3: '\\x1b[2J' is not a real number");
  expect_bad_operator(sparse("2 2 1\n1 1 1 1\n"), "3: expected 'row column value'");
  expect_bad_operator(sparse("2 2 2\n1 1 1.000000\n"), "3: the file ends after 1 of its 2 entries");
  expect_bad_operator(sparse("2 2 1\n1 1 1\n2 2 1\n"), "4: the file goes on");
  expect_bad_operator(market("array real general", "2 2\n1 2\n3 4\n"), "3: expected one value");
  expect_bad_operator(market("coordinate real symmetric", "2 2 2\n2 1 1\n1 2 1\n"),
                      "4: entries lie on both sides");
  expect_bad_operator(market("coordinate real skew-symmetric", "2 2 1\n1 1 1\n"),
                      "3: a skew-symmetric matrix must have a zero diagonal");
}

TEST_F(MatrixMarket, SizesAreCheckedBeforeMemoryIsTaken) {
  EXPECT_EQ(read_operator(write("m.mtx", sparse("4096 4096 0\n"))).rows(), 4096);
  expect_bad_operator(sparse("1 4097 0\n"), "2: the number of columns is '4097'");
  expect_bad_operator(sparse("2 2 9223372036854775807\n1 1 1\n"), "2: the size calls for");
  expect_bad_matrix(array(4096, 2147483647, "1"), "2: the size calls for 8796093018112 entries");
  expect_bad_matrix(sparse("4096 2147483647 1\n1 1 1\n"), "2: the file leaves out");
  expect_bad_matrix(sparse("1 2147483648 0\n"), "2: the number of columns is '2147483648'");
}

}  // namespace
}  // namespace kiln::cli
