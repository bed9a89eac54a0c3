#include <algorithm>
#include <bit>
#include <cstdint>
#include <limits>

#include "fixtures.hpp"
#include "kiln/error.hpp"
#include "matrix_files/matrix_file.hpp"

namespace kiln::cli {
namespace {

using testing::ElementsAre;
using testing::FieldsAre;
using testing::StartsWith;
using testing::ThrowsMessage;

void expect_refused(const std::string& bytes, const std::string& message) {
  EXPECT_THAT([&] { parse_matrix("m", bytes); }, ThrowsMessage<Error>(StartsWith(message)))
      << bytes;
}

void expect_no_operator(const std::string& bytes, const std::string& message) {
  EXPECT_THAT([&] { parse_operator("m", bytes); }, ThrowsMessage<Error>(StartsWith(message)));
}

TEST(PlainText, EveryWayToSaveAMatrixGivesTheSameOne) {
  std::string utf16 = "\xfe\xff";
  for (const char c : std::string("1,5\t-2\t3\r\n4\t0,25\t600\r\n")) utf16 += {'\0', c};
  for (const std::string& text : std::vector<std::string>{
           "1.5 -2 3\n4 0.25 600\n", "1.5,-2,3\r\n4,.25,6e2", "1.5, -2, 3,\r4 ,0.25 ,600,\r",
           "1.5;-2;3\n4;0.25;600\n", "sep=;\n1,5;-2;3\n;;\n4;0,250;600\n",
           "1,5 -2 3\n4 2,5E-1 600\n", "\"1,5\",\"-2\",3\n4,\"0,25\",600\n",
           "\t1.5\t-2\t3\n\t4\t0.25\t600\n\x1a", "1.5 \t\t-2 \t3\n4   \t0.25\t600\n",
           ",,,\n,1.5,-2,3\n,4,0.25,600\n,,,\n", " +1.5D+00 -2.0d0 0.3Q1\n  4.  0.25-000 0.6+003\n",
           "1.5 \342\210\2222 3;\n4 0.25 600;\n",
           "\xef\xbb\xbf# NumPy\n% MATLAB\n1.5 -2 3 ! Fortran\n\n// C\n4 0.25 600 # end\n",
           "Table 1\nThe operator, saved 2024-01-31\n\nx,y,z\n1.5,-2,3\n4,0.25,600\n",
           "\"Column 1\";\"Column 2\";\"Column 3\"\n1,5;-2;3\n4;0,25;600\n",
           "x,y,z\n,m,kg\n1.5,-2,3\n4,0.25,600\n", "2 3\n1.5 -2 3\n4 0.25 600\n", utf16}) {
    EXPECT_THAT(parse_matrix("m", text), FieldsAre(2, 3, ElementsAre(1.5, -2, 3, 4, 0.25, 600)))
        << text;
  }
}

TEST(PlainText, EveryWayToSaveAColumnGivesTheSameOne) {
  for (const char* text :
       {"x1\n1.5\n-2\n", "1.5,\n-2,\n", "Report\n\"\"\nx\n1.5\n-2\n", "Größe\n\"1,5\"\n-2\n"}) {
    EXPECT_THAT(parse_matrix("m", text), FieldsAre(2, 1, ElementsAre(1.5, -2))) << text;
  }
}

TEST(PlainText, ACommaIsReadOnlyWhereItHasOneMeaning) {
  for (const char* text : {"1,2000.0\n", "1, 2000\n", "1 , 2000\n", ",1,2000\n", "x,y\n1,2000\n",
                           "\t1\t 2000\n", "1,2000,\n"}) {
    EXPECT_THAT(parse_matrix("m", text), FieldsAre(1, 2, ElementsAre(1, 2000))) << text;
  }
  EXPECT_THAT(parse_matrix("m", "1,2\n3,-4\n"), FieldsAre(2, 2, ElementsAre(1, 2, 3, -4)));
  EXPECT_THAT(parse_matrix("m", "1,5\n7\n3,05\n"), FieldsAre(3, 1, ElementsAre(1.5, 7, 3.05)));
  EXPECT_THAT(parse_matrix("m", "\"1,5\"\n\"2,5\"\n"), FieldsAre(2, 1, ElementsAre(1.5, 2.5)));
  EXPECT_THAT(parse_matrix("m", "1,250;2,500\n"), FieldsAre(1, 2, ElementsAre(1.25, 2.5)));
  EXPECT_THAT(parse_matrix("m", ",500 1,500\n"), FieldsAre(1, 2, ElementsAre(0.5, 1.5)));

  expect_refused("2,3\n-0,1\n4,5\n", "m:1: a comma in '2,3' could separate values or be a decimal");
  for (const char* text : {"\n1,5\n2,25\n", "Wert\n1,5\n2,25\n", "Weg, in m\n1,5\n", "\n1,05\n",
                           "\n 1,50000000\n", "\n1,50E+00\n", "\n1,500  ,125\n"}) {
    expect_refused(text, "m:2: a comma in '1,");
  }
}

TEST(PlainText, LabelsAreNotTakenForValues) {
  expect_refused("0,1,2\n1.5,2.5,3.0\n", "m:1: '0,1,2' could be a header or values");
  for (const char* text : {"0 1\n4 5\n", "0\n1.5\n2\n", "0;1\n1,5;2\n", "\"0\",\"1\"\n1.5,2\n",
                           "1\t2\t3\n1.5\t2.5\t3.0\n", "2023,2024\n1.5,2.5\n"}) {
    EXPECT_THAT([&] { parse_matrix("m", text); },
                ThrowsMessage<Error>(testing::HasSubstr("could be a header or values")))
        << text;
  }
  for (const char* text :
       {"\"V1\" \"V2\"\n\"1\" 1.5 2.5\n\"2\" 4 5\n", " a b\n0 1.5 2.5\n1 4 5\n",
        "\"\",\"V1\",\"V2\"\n\"1\",1.5,2.5\n", "\"V1\",\"V2\"\n\"7\",1.5,2.5\n\"3\",4,5\n",
        ",a,b\n0.1,1.5,2\n", "\ta\tb\n0\t1\t2\n", ",,a\n0,0,1.5\n", "     V1\n1   1.5\n2   2\n"}) {
    expect_refused(text, "m:1: the first column has no heading");
  }
  expect_refused(",0,1\n0,1.5,2.5\n", "m:1: cell 1 is empty");
  expect_refused(" 0 1\n0 1.5 2.5\n", "m:2: this row has 3 value(s)");
  for (const char* text : {"0,1.5,2.5\n1,4.0,5.0\n", "\"1\" 1.5 2.5\n\"2\" 4 5\n"})
    expect_refused(text, "m:1: the first column could be an index or values");

  for (const char* text : {"0.0 1\n1 0\n", "x y\n0 1\n1 0\n", "x,y\n0,1\n1,0\n"}) {
    EXPECT_THAT(parse_matrix("m", text), FieldsAre(2, 2, ElementsAre(0, 1, 1, 0))) << text;
  }
  EXPECT_EQ(parse_matrix("m", "A =\n1 2 3\n4 5 6\n").columns, 3);
  EXPECT_EQ(parse_matrix("m", "1 0 0\n0.5 0.25 0.25\n").rows, 2);
}

TEST(PlainText, ALineThatHoldsAValueIsNoTitle) {
  expect_refused("A =\n\n   1.0e+03 *\n\n    1.0000    2.0000    3.0000\n",
                 "m:3: '1.0e+03 *' could be a title or a spoilt row");
  for (const std::string line :
       {"about 1.5", "about 2", "1.5 m", "~1.5", "l.5", "$1", "NA", "****", "-", "1000 *", "x=1.5",
        "ca.1.5", "Common scale factor is 1e+03"}) {
    expect_refused(line + "\n2.5\n3.5\n", "m:1: '" + line + "' could be a title or a spoilt row");
  }
  for (const std::string line :
       {"1 two 3", "x y 3", "row 1 2 3", "A = [1 2 3", "NA NA NA", "* * *"})
    expect_refused(line + "\n4 5 6\n", "m:1: '" + line + "' could be a title or a spoilt row");
  for (const char* text : {"€2\n3\n", "１．５\n2.5\n", "１,２\n3,4.5\n"}) {
    EXPECT_THAT([&] { parse_matrix("m", text); },
                ThrowsMessage<Error>(testing::HasSubstr("could be a title or a spoilt row")));
  }
  expect_refused("x,y\nabout 1,2\n3,4.5\n", "m:2: 'about 1,2' could be a title");
  expect_refused("Columns 1 through 3\n1 2 3\nColumns 4 through 6\n4 5 6\n",
                 "m:3: 'Columns' is not a real number");
}

TEST(PlainText, ASpreadsheetsCellsAreNoComments) {
  for (const std::string cell :
       {"#ZAHL!", "#NV", "#WERT!", "#VALEUR!", "#N/D", "#YOK", "########"}) {
    const std::string cause = "'" + cell + "' is not a real number";
    expect_refused("1;2\n" + cell + ";4\n", "m:2: " + cause);
    expect_refused(cell + ",2\n3,4.5\n", "m:1: '" + cell + ",2' could be a title or a spoilt row");
    expect_refused("1\t2\n3\t" + cell + "\n", "m:2: " + cause);
  }
  expect_refused("1 2\n######## 4\n", "m:2: '########' is not a real number");
  expect_refused("1;2\n####;####\n", "m:2: '####' is not a real number");
  for (const char* text : {"1.5 %\t2.5 %\n", "50 %;20 %\n1;2\n", "50 % 20 %\n", "50 %\n"}) {
    EXPECT_THAT([&] { parse_matrix("m", text); },
                ThrowsMessage<Error>(testing::HasSubstr("%' is not a real number")));
  }
}

TEST(PlainText, CommentsThatResembleCellsAreSkipped) {
  for (const std::string comment : {"#comment", "# x;y", "# note", "% note", "% 5 rows", "# 2 x 2",
                                    "# 1;2", "#1,2", "#XX,YY", "#### A ####", "#TODO more"}) {
    std::string text;
    for (const char* before : {"", "\n1 2 ", "\n\t"}) text += before + comment;
    EXPECT_THAT(parse_matrix("m", text + "\n3 4\n"), FieldsAre(2, 2, ElementsAre(1, 2, 3, 4)))
        << comment;
  }
}

TEST(PlainText, OctavesHeaderIsHeldTo) {
  const auto saved = [](const std::string& type, const std::string& body) {
    return "# Created by Octave\n# name: A\n# type: " + type + '\n' + body + "\n\n";
  };
  const std::string full = saved("matrix", "# rows: 2\n# columns: 2\n 1 2\n 3 4\n");
  EXPECT_THAT(parse_matrix("m", full), FieldsAre(2, 2, ElementsAre(1, 2, 3, 4)));
  EXPECT_THAT(parse_matrix("m", saved("scalar", "5\n")), FieldsAre(1, 1, ElementsAre(5)));
  EXPECT_EQ(parse_matrix("m", saved("matrix", "# rows: 2\n# columns: 2\n 0 1\n 1 0\n")).rows, 2);
  expect_refused(full + full, "m:12: a second variable starts here");
  expect_refused(saved("matrix", "# rows: 3\n# columns: 2\n 1 2\n 3 4\n"),
                 "m:6: the size is given as 3 x 2, but 4 value(s) follow");
  expect_refused(saved("sparse matrix", "# nnz: 1\n# rows: 1\n# columns: 3\n1 1 5\n"),
                 "m:3: after '# type: sparse matrix', Octave lists no rows");
  expect_refused(saved("diagonal matrix", "# rows: 2\n# columns: 2\n1\n2\n"), "m:3: after");
  expect_refused(saved("matrix", "# ndims: 3\n 1 1 2\n 5\n 6\n"), "m:4: after '# ndims: 3'");
}

TEST(PlainText, RepeatCountsAreExpanded) {
  for (const char* text : {" 3*0.0\n 1.5 2*-2.0\n", "3*0.\n1.5,  2*-2.\n"}) {
    EXPECT_THAT(parse_matrix("m", text), FieldsAre(2, 3, ElementsAre(0, 0, 0, 1.5, -2, -2)))
        << text;
  }
  expect_refused("2000000000*0.0\n", "m:1: '2000000000*0.0' is not a real number");
  expect_refused("0*1.0 2\n", "m:1: '0*1.0' is not a real number");
}

TEST(PlainText, ASizeLineUnwrapsRowsWhoseOrderIsClear) {
  EXPECT_THAT(parse_matrix("m", "2 4\n1 2 3\n4\n5 6 7\n8\n"),
              FieldsAre(2, 4, ElementsAre(1, 2, 3, 4, 5, 6, 7, 8)));
  EXPECT_THAT(parse_matrix("m", "4 1\n1 2 3\n4\n"), FieldsAre(4, 1, ElementsAre(1, 2, 3, 4)));
  expect_refused("2 3\n1 2 3 4 5 6\n",
                 "m:1: the 2 x 3 values that follow could be listed by rows or");
  expect_refused("2 3\n1 2 3 4\n5 6\n", "m:1: the 2 x 3 values");
  expect_refused("3 3\n1 2 3\n4 5 6\n",
                 "m:1: the size is given as 3 x 3, but 6 value(s) follow, in 2 line(s)");
  expect_refused("1 2 3\n4\n5 6 7\n8\n", "m:2: this row has 1 value(s), but line 1 has 3");
}

TEST(PlainText, ASizeAsWideAsTheRowsIsRefused) {
  expect_refused("3\n1.5\n2.5\n3.5\n", "m:1: '3' could be the size or a row");
  expect_refused("2\n7\n8\n", "m:1: '2' could be the size or a row");
  expect_refused("2\n1.0\n2.0\n3.0\n4.0\n", "m:1: '2' could be the size or a row");
  expect_refused("2 3\n1.0 2.0\n3.0 4.0\n5.0 6.0\n", "m:1: '2 3' could be the size or a row");
  expect_refused("2 2\n3 4\n5 6\n", "m:1: '2 2' could be the size or a row");
  EXPECT_THAT(parse_matrix("m", "1 2\n3 4\n"), FieldsAre(2, 2, ElementsAre(1, 2, 3, 4)));
  EXPECT_THAT(parse_matrix("m", "2.0\n7\n8\n"), FieldsAre(3, 1, ElementsAre(2, 7, 8)));
}

TEST(PlainText, AFirstRowThatIsNotFiniteIsNoHeader) {
  constexpr double inf = std::numeric_limits<double>::infinity();
  EXPECT_THAT(parse_matrix("m", "NaN -INF\nInfinity 1\n").values,
              ElementsAre(testing::IsNan(), -inf, inf, 1));
  expect_no_operator("1 2\n3 Inf\n", "m:2: an operator's entries must be finite");
}

TEST(PlainText, WhatIsAmbiguousIsRefused) {
  expect_refused("1 2\n1,250 2,500\n", "m:2: the comma in '1,250' could be");
  expect_refused("1.250;2\n0,5;3\n", "m:2: '1.250' has a point and '0,5' has a comma");
  expect_refused("1,234.5\t2\n", "m:1: '1,234.5' is not a real number");
  expect_refused("1 234\t2 000\n", "m:1: a space could group thousands");
  expect_refused("5\t6\n7\t-1 234 000,5\n", "m:2: a space could group thousands");
  expect_refused("1, 2\n1 000,2 000\n", "m:2: '1 000' is not a real number");
}

TEST(PlainText, NoValueOrRowIsLostInSilence) {
  expect_refused("", "m:1: the file is empty");
  expect_refused("x y\n# none\n", "m:1: 'x y' is not a row of real numbers");
  expect_refused("# none\n", "m:1: the file holds no numbers");
  expect_refused("1 2 3\n\n4 5", "m:3: this row has 2 value(s), but line 1 has 3");
  expect_refused("1.5\n\"\"\n2\n", "m:2: cell 1 is empty");
  expect_refused("x\n\"\"\n2\n", "m:2: cell 1 is empty");
  expect_refused(",2\n1.5,2\n3,4\n", "m:1: cell 1 is empty");
  for (const char* text : {"x,y,z\n1.5,2,\n3,4,\n", "x;y;z\n;1,5;2\n;3;4\n", "x,y\n1.5,\n2,\n"})
    expect_refused(text, "m:2: a column that has a heading is empty");
  expect_refused("1,2,3\n4,,6\n", "m:2: cell 2 is empty");
  expect_refused("1\t\t3\n4\t5\t\n", "m:1: cell 2 is empty");
  expect_refused("1 2\n#N/A 4\n", "m:2: '#N/A' is not a real number");
  expect_refused("**** **** 3\n4 5 6\n", "m:1: '**** **** 3' could be a title");
  expect_refused("50% 20%\n", "m:1: '50%' is not a real number");
  expect_refused("1.0-2.0 3.0\n", "m:1: '1.0-2.0 3.0' is not a row of real numbers");
  expect_refused("a,1,2\nb,3,4\n", "m:2: 'b,3,4' is not a row of real numbers");
  expect_refused("1 2\n3 4\nTotal 6\n", "m:3: 'Total' is not a real number");
  expect_refused("(1+2j) (3+0j)\n", "m:1: '(1+2j) (3+0j)' is not a row of real numbers");
}

TEST(PlainText, AnOperatorPastTheLimitIsRefused) {
  std::string column;
  for (int i = 0; i < 4096; ++i) column += "7\n";
  EXPECT_EQ(parse_operator("m", column).rows(), 4096);
  expect_no_operator(column + "1\n", "m:1: the matrix is 4097 x 1, but each size must be from 1");
}

TEST(OtherFormats, AreNamed) {
  expect_refused("\x1f\x8b\x08", "m is compressed");
  expect_refused("PK\x03\x04", "m is a zip archive");
  expect_refused("MATLAB 5.0 MAT-file, Platform: GLNXA64\n1", "m is a MAT-file");
  expect_refused({"`\0\0\0\xf8?", 6}, "m is binary");
}

using MatrixCommand = DeviceTest;

TEST_F(MatrixCommand, ANameThatSuggestsATableGetsANote) {
  const Reply reply = kiln({"run", "matmul", "a.mtx", "b.mtx", "-o", "c.CSV"});
  EXPECT_EQ(reply.status, 0);
  EXPECT_THAT(reply.err, testing::HasSubstr("c.CSV is in Matrix Market format"));
  EXPECT_EQ(read("c.CSV"), array(2, 2, "7 15 10 18"));
}

std::string npy(const std::string& descr, const std::string& shape, const std::string& data,
                const std::string& order = "False", char version = 1) {
  const std::string header =
      "{'descr': " + descr + ", 'fortran_order': " + order + ", 'shape': " + shape + ", }\n";
  return std::string("\x93NUMPY") + version + '\0' + static_cast<char>(header.size()) +
         std::string(version == 1 ? 1 : 3, '\0') + header + data;
}

template <class T>
std::string packed(std::initializer_list<T> values, std::endian order = std::endian::little) {
  std::string bytes;
  for (const T& value : values) {
    bytes.append(reinterpret_cast<const char*>(&value), sizeof value);
    if (order == std::endian::big) std::reverse(bytes.end() - sizeof value, bytes.end());
  }
  return bytes;
}

TEST(Npy, ReadsEitherOrderAndByteOrder) {
  constexpr std::endian big = std::endian::big;
  for (const std::string& bytes :
       {npy("'<f8'", "(2, 3)", packed<double>({1, 2, 3, 4, 5, -6})),
        npy("'>f4'", "(2, 3)", packed<float>({1, 4, 2, 5, 3, -6}, big), "True"),
        npy("'<f2'", "(2L, 3L)",
            packed<std::uint16_t>({0x3c00, 0x4000, 0x4200, 0x4400, 0x4500, 0xc600})),
        npy("'>i8'", "(2, 3)", packed<std::int64_t>({1, 2, 3, 4, 5, -6}, big), "False", 2),
        npy("'|i1'", "(2,3,)", packed<std::int8_t>({1, 2, 3, 4, 5, -6}), "False", 3)}) {
    EXPECT_THAT(parse_matrix("m", bytes), FieldsAre(2, 3, ElementsAre(1, 2, 3, 4, 5, -6)));
  }
}

TEST(Npy, AVectorIsARowOrAColumnAsItsUseNeeds) {
  const std::string vector = npy("'|u1'", "(2,)", "\x01\xff");
  EXPECT_THAT(parse_matrix("m", vector), FieldsAre(1, 2, ElementsAre(1, 255)));
  EXPECT_EQ(parse_matrix("m", vector, {.vector_is_column = true}).rows, 2);
  EXPECT_THAT(parse_matrix("m", npy("'|b1'", "()", "\x01")), FieldsAre(1, 1, ElementsAre(1)));
}

TEST(Npy, IsWrittenAsNumPyWritesIt) {
  std::string header = "{'descr': '<f4', 'fortran_order': False, 'shape': (1, 2), }";
  header.resize(117, ' ');
  EXPECT_EQ(format_matrix(HostMatrix<float>{1, 2, {1.5, -2}}, "c.NPY"),
            std::string("\x93NUMPY\x01\0v\0", 10) + header + '\n' + packed<float>({1.5, -2}));
}

TEST(Npy, FaultsAreNamedBeforeMemoryIsTaken) {
  const std::string one = packed<double>({1});
  expect_refused(npy("'<f8'", "(2147483647, 2147483647)", one), "m is cut short: its header");
  expect_refused(npy("'<f8'", "(1, 2147483648)", one), "m is 1 x 2147483648, but each size");
  expect_refused(npy("'<f8'", "(2147483647, 0)", ""), "m has 2147483647 empty rows");
  expect_refused(npy("'<f8'", "(1,)", one + one), "m goes on after its array");
  expect_refused(npy("'<f8'", "(1,)", one).substr(0, 30), "m is cut short, within its header");
  expect_refused(npy("'<f8'", "(-1,)", one), "m: the header is damaged: it has no valid 'shape'");
  expect_refused(npy("'<f8'", "(1, 1, 1)", one), "m has 3 dimensions");
  expect_refused(npy("'<c8'", "(1,)", one), "m holds complex numbers");
  expect_refused(npy("'|O'", "(1,)", one), "m holds elements of the type '|O'");
  expect_refused(npy("[('x', '<f8')]", "(1,)", one), "m holds records");
  expect_refused(npy("'<f8'", "(1,)", one, "False", 4), "m is of .npy version 4");
  expect_no_operator(npy("'<f8'", "(4097, 1)", one), "m is 4097 x 1, but each size");
  expect_no_operator(npy("'<f2'", "(2,)", packed<std::uint16_t>({0, 0x7c00})),
                     "m: an operator's entries must be finite, but [0, 1] is inf");
}

}  // namespace
}  // namespace kiln::cli
