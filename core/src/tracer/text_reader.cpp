#include <algorithm>
#include <optional>

#include "fail.hpp"
#include "numeric.hpp"
#include "tracer/graph_builder.hpp"
#include "tracer/text.hpp"

namespace kiln::element {
namespace {

constexpr std::string_view blanks = " \t";

[[noreturn]] void reject_word(std::string_view wanted, std::string_view word) {
  reject("expected {}, but found {}", wanted,
         word.empty() ? "the end of the line" : quote(word.substr(0, 40)));
}

/// Appends the indices that a word stands for, unless that would make more than `most`.
void append_run(std::string_view word, Indices& index, std::int64_t most) {
  std::string_view rest = word;
  std::string marks;
  std::vector<std::int64_t> numbers;
  while (true) {
    const std::size_t end = rest.find_first_of(":*");
    const auto number = number_in<std::int32_t>(rest.substr(0, end));
    if (!number || numbers.size() == 3) reject_word("an index or a run of them", word);
    numbers.push_back(*number);
    if (end == std::string_view::npos) break;
    marks += rest[end];
    rest.remove_prefix(end + 1);
  }

  std::int64_t count = marks.empty() ? 1 : 0;
  std::int64_t step = 0;
  if (marks == "*") count = numbers[1];
  if (marks == ":" || marks == "::") {
    step = marks == ":" ? 1 : numbers[2];
    if (step != 0) count = (numbers[1] - numbers[0] + step + (step > 0 ? -1 : 1)) / step;
  }
  if (count < 1) reject_word("an index or a run of them", word);
  if (count > most - std::ssize(index)) reject("there are more than {} indices", most);
  for (std::int64_t k = 0; k < count; ++k)
    index.push_back(static_cast<std::int32_t>(numbers[0] + k * step));
}

/// Takes a text apart into lines, and the current line into words.
class Scanner {
 public:
  explicit Scanner(std::string_view text) : rest_(text) {}

  std::int64_t line_number() const { return std::max<std::int64_t>(line_number_, 1); }

  /// Goes to the next line that is not blank or a comment, if there is one. The current line must
  /// be used up.
  bool next_line() {
    if (!peek().empty()) reject_word("the end of the line", peek());
    while (peek().empty() && !rest_.empty()) {
      const auto end = std::ranges::find_if(rest_, [](char c) { return c == '\n' || c == '\r'; });
      line_ = {rest_.begin(), end};
      rest_.remove_prefix(line_.size());
      if (!rest_.empty()) rest_.remove_prefix(rest_.starts_with("\r\n") ? 2 : 1);
      ++line_number_;
      if (peek().starts_with('#')) skip_line();
    }
    return !peek().empty();
  }
  void skip_line() { line_ = {}; }

  /// Empty at the end of the line.
  std::string_view peek() {
    line_.remove_prefix(std::min(line_.find_first_not_of(blanks), line_.size()));
    return line_.substr(0, line_.find_first_of(blanks));
  }

  std::string_view word() {
    const std::string_view next = peek();
    line_.remove_prefix(next.size());
    return next;
  }

  bool accept(std::string_view wanted) { return peek() == wanted && !word().empty(); }
  void expect(std::string_view wanted) {
    if (!accept(wanted)) reject_word(quote(wanted), peek());
  }

  template <class Number>
  Number number() {
    const std::string_view next = word();
    const auto value = number_in<Number>(next);
    if (!value) reject_word(std::is_integral_v<Number> ? "a whole number" : "a number", next);
    return *value;
  }

  /// The number in a label such as `f12`, of which `count` exist.
  int label(char letter, std::size_t count) {
    const std::string_view next = word();
    const auto value =
        next.starts_with(letter) ? number_in<unsigned>(next.substr(1)) : std::nullopt;
    if (!value || *value >= count)
      reject_word(fmt::format("a label with {} from an earlier line", letter), next);
    return static_cast<int>(*value);
  }

  std::string name() {
    if (!peek().starts_with('"')) reject_word("a name in double quotes", peek());
    const std::size_t end = line_.find('"', 1);
    if (end == std::string_view::npos) reject("a name lacks its closing quote");
    std::string_view rest = line_.substr(1, end - 1);
    line_.remove_prefix(end + 1);

    std::string name;
    while (!rest.empty() && std::ssize(name) <= limits::name_bytes) {
      if (rest[0] != '\\') {
        name += rest[0];
        rest.remove_prefix(1);
        continue;
      }
      const bool whole = rest.starts_with("\\x") && rest.size() >= 4;
      const auto byte = whole ? number_in<unsigned char>(rest.substr(2, 2), 16) : std::nullopt;
      if (!byte) reject_word("x and two hexadecimal digits after a backslash", rest.substr(1, 3));
      name += static_cast<char>(*byte);
      rest.remove_prefix(4);
    }
    return name;
  }

  /// Up to an equals sign or the end of the line.
  Indices indices(std::int64_t most) {
    Indices index;
    while (!peek().empty() && peek() != "=") append_run(word(), index, most);
    return index;
  }

 private:
  std::string_view rest_;
  std::string_view line_;
  std::int64_t line_number_ = 0;
};

/// Reads the lines between the function's name and `end`.
class TextReader {
 public:
  TextReader(Scanner& in, std::string name) : in_(in), builder_(std::move(name)) {}

  Graph read() {
    while (in_.next_line() && !in_.accept("end")) {
      if (in_.accept("array")) {
        builder_.declare_argument(read_port('a', builder_.arguments().size(), false));
      } else if (in_.accept("scalar")) {
        builder_.declare_argument(read_port('a', builder_.arguments().size(), true));
      } else if (in_.accept("result")) {
        builder_.declare_result(read_port('r', results_++, false));
      } else if (in_.accept("matrix")) {
        read_matrix();
      } else if (in_.accept("store")) {
        read_store();
      } else {
        read_field();
      }
    }
    Graph graph = builder_.finish();
    if (in_.next_line()) reject_word("nothing after \"end\"", in_.peek());
    return graph;
  }

 private:
  void expect_label(char letter, std::size_t number) {
    in_.expect(fmt::format("{}{}", letter, number));
  }

  Port read_port(char letter, std::size_t number, bool is_scalar) {
    expect_label(letter, number);
    Port port{.name = in_.name(), .is_scalar = is_scalar};
    while (!is_scalar && !in_.peek().empty() && std::ssize(port.shape) <= limits::axes)
      port.shape.push_back(in_.number<std::int64_t>());
    return port;
  }

  void read_matrix() {
    expect_label('m', matrices_.size());
    check_count(std::ssize(matrices_) + 1, limits::matrices, "matrices");
    const auto rows = in_.number<std::int32_t>();
    Constant matrix{.columns = in_.number<std::int32_t>()};
    GraphBuilder::check_matrix(rows, matrix.columns, 0);
    for (int row = 0; row < rows; ++row) {
      in_.next_line();
      in_.expect("row");
      const Indices columns = in_.indices(matrix.columns);
      GraphBuilder::check_matrix(rows, matrix.columns, matrix.nonzeros() + std::ssize(columns));
      in_.expect("=");
      for (const int column : columns) matrix.append(column, in_.number<double>());
      matrix.end_row();
      GraphBuilder::check_row(matrix, row);  // Here the error has the row's own line.
    }
    matrices_.push_back(builder_.matrix(std::move(matrix)));
  }

  /// The count before an equals sign. A short line can stand for many points, so their total is
  /// limited here too, where repeats count.
  int read_points(std::int64_t& total, std::int64_t most) {
    const auto points = in_.number<std::int32_t>();
    check_count(points, limits::points, "points of a field");
    check_count(total += points, most, "points in all");
    in_.expect("=");
    return points;
  }

  Indices read_index(int points) {
    in_.expect("at");
    Indices index = in_.indices(points);
    if (std::ssize(index) != points) reject("there are {} indices, not {}", index.size(), points);
    return index;
  }

  /// What the labels with this letter that come next stand for.
  Indices read_labels(char letter, const Indices& known) {
    Indices list;
    while (in_.peek().starts_with(letter)) {
      check_count(std::ssize(list) + 1, limits::fields, "labels on a line");
      list.push_back(known[in_.label(letter, known.size())]);
    }
    return list;
  }

  int read_operand() { return nodes_[in_.label('f', nodes_.size())]; }

  int read_operation(int points) {
    if (in_.accept("scalar")) return builder_.scalar(in_.label('a', builder_.arguments().size()));
    if (in_.accept("input")) {
      const int argument = in_.label('a', builder_.arguments().size());
      return builder_.input(argument, read_index(points));
    }
    if (in_.accept("constant")) {
      std::vector<double> values(points);
      for (double& value : values) value = in_.number<double>();
      return builder_.constant(values);
    }
    if (in_.accept("gather")) {
      const Indices operands = read_labels('f', nodes_);
      return builder_.gather(operands, read_index(points));
    }
    if (in_.accept("apply")) {
      const Indices factors = read_labels('m', matrices_);
      in_.expect("to");
      return builder_.apply(factors, read_operand());
    }
    const std::string_view name = in_.word();
    return builder_.pointwise(name, read_labels('f', nodes_));
  }

  void read_field() {
    expect_label('f', nodes_.size());
    check_count(std::ssize(nodes_) + 1, limits::fields, "fields");
    const int points = read_points(field_points_, limits::total_points);
    nodes_.push_back(read_operation(points));
    if (builder_.points(nodes_.back()) != points)
      reject("the field has {} points, not {}", builder_.points(nodes_.back()), points);
  }

  void read_store() {
    const int result = in_.label('r', results_);
    const int points = read_points(stored_points_, limits::arrays * limits::entries);
    const int node = read_operand();
    builder_.store(result, node, read_index(points));
  }

  Scanner& in_;
  GraphBuilder builder_;
  Indices matrices_;  ///< The builder's number for each label.
  Indices nodes_;
  std::size_t results_ = 0;
  std::int64_t field_points_ = 0;
  std::int64_t stored_points_ = 0;
};

void read_title(Scanner& in) {
  if (!in.next_line()) reject("it is empty");
  if (in.peek().starts_with("\xff\xfe") || in.peek().starts_with("\xfe\xff"))
    reject("it is in UTF-16; save it as ASCII or UTF-8");
  const bool titled = in.accept("kiln") && in.accept("element") && in.accept("function");
  if (!titled) reject("it does not start with \"{}\"", text_title);
  const auto version = in.number<std::int64_t>();
  if (version != text_version) {
    reject("it has version {}, but this kiln reads version {}{}", version, text_version,
           version > text_version ? "; use a later kiln" : "");
  }
}

}  // namespace

Graph read_graph(std::string_view text) {
  check_text_size(text.size());
  if (text.starts_with("\xef\xbb\xbf")) text.remove_prefix(3);
  Scanner in(text);
  try {
    read_title(in);
    // A text that is cut short is refused before anything is built.
    const Scanner after_title = in;
    bool closed = false;
    for (; !closed && in.next_line(); in.skip_line()) closed = in.accept("end");
    if (!closed) reject("it is cut short: the closing line \"end\" is missing");

    in = after_title;
    in.next_line();
    in.expect("name");
    return TextReader(in, in.name()).read();
  } catch (const Error& error) {
    fail(error.status(), "line {} of the saved function: {}", in.line_number(), error.what());
  }
}

}  // namespace kiln::element
