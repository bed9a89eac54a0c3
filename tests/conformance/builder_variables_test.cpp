// Random programs of variables, branches and loops, which the passes must leave as they mean.
#include <array>
#include <map>
#include <random>

#include "conformance/built.hpp"

namespace kiln::test {
namespace {

constexpr int registers = 4;

/// Each statement is recorded, and also becomes a function that the host can run.
class RandomProgram {
 public:
  struct State {
    std::array<std::uint32_t, registers> variables;
    std::map<int, std::uint32_t> values{};
  };
  /// Returns whether it left its loop.
  using Step = std::function<bool(State&)>;

  RandomProgram(builder::Builder& k, builder::FieldArray& variables, unsigned seed)
      : k_(k), variables_(variables), random_(seed) {}

  Step block(int depth, bool in_loop) {
    const std::size_t visible = values_.size();
    std::vector<Step> steps;
    for (int left = 3 + below(6); left > 0; --left) steps.push_back(statement(depth, in_loop));
    values_.erase(values_.begin() + static_cast<std::ptrdiff_t>(visible), values_.end());
    return [steps](State& s) {
      return std::ranges::any_of(steps, [&](const Step& step) { return step(s); });
    };
  }

 private:
  struct Term {
    builder::Value device;
    std::function<std::uint32_t(State&)> host;
  };

  int below(std::size_t bound) { return static_cast<int>(random_() % bound); }

  /// A variable as it is now, a value from earlier, or a constant.
  Term leaf() {
    const int i = below(registers);
    if (!values_.empty() && below(2) == 0) return values_[below(values_.size())];
    if (below(6) == 0) return {k_.constant(builder::Scalar::u32, i), [i](State&) { return i; }};
    return {variables_[i].get(), [i](State& s) { return s.variables.at(i); }};
  }

  Term term() {
    Term a = leaf();
    const Term b = leaf();
    const int kind = below(4);
    if (kind == 0) return a;
    return {kind == 1   ? a.device + b.device
            : kind == 2 ? fma(a.device, 3, b.device)
                        : a.device ^ b.device,
            [kind, a = a.host, b = b.host](State& s) {
              return kind == 1 ? a(s) + b(s) : kind == 2 ? 3 * a(s) + b(s) : a(s) ^ b(s);
            }};
  }

  Step statement(int depth, bool in_loop) {
    const Term x = term();
    auto is_even = [x = x.host](State& s) { return x(s) % 2 == 0; };
    const int kind = below(depth < 2 ? 10 : 8);
    Step body;
    if (kind < 4) {
      variables_[kind] = x.device;
      return [kind, x = x.host](State& s) { return s.variables.at(kind) = x(s), false; };
    }
    if (kind == 7 && in_loop) {
      k_.break_if(equal(x.device % 2, 0));
      return is_even;
    }
    if (kind < 8) {
      const int id = made_++;
      values_.push_back({x.device, [id](State& s) { return s.values.at(id); }});
      return [id, x = x.host](State& s) { return s.values[id] = x(s), false; };
    }
    if (kind == 8) {
      k_.when(equal(x.device % 2, 0), [&] { body = block(depth + 1, in_loop); });
      return [=](State& s) { return is_even(s) && body(s); };
    }
    k_.repeat(0, 3, 1, [&](const builder::Value&) { body = block(depth + 1, true); });
    return [body](State& s) {
      for (int turn = 0; turn < 3; ++turn) {
        if (body(s)) break;
      }
      return false;
    };
  }

  builder::Builder& k_;
  builder::FieldArray& variables_;
  std::mt19937 random_;
  std::vector<Term> values_;
  int made_ = 0;
};

TEST_F(Built, RandomProgramsOfVariablesMeanWhatTheySay) {
  constexpr int programs = 60;
  constexpr std::uint32_t items = 16;
  builder::Builder k("programs", threads(items));
  const builder::Value item = global_index(k);
  const builder::Pointer out = k.pointer_parameter("out", builder::Scalar::u32) + item;
  std::vector<std::uint32_t> expected(programs * registers * items);
  for (int program = 0; program < programs; ++program) {
    builder::FieldArray variables(registers, [&](int i) { return item * (2 * i + 3) / 2; });
    const auto host = RandomProgram(k, variables, program).block(0, false);
    for (int i = 0; i < registers; ++i)
      (out + (program * registers + i) * items).store(variables[i]);
    for (std::uint32_t at = 0; at < items; ++at) {
      RandomProgram::State state{{at * 3 / 2, at * 5 / 2, at * 7 / 2, at * 9 / 2}};
      host(state);
      for (int i = 0; i < registers; ++i)
        expected[(program * registers + i) * items + at] = state.variables.at(i);
    }
  }
  EXPECT_EQ(run<std::uint32_t>(k, items, expected.size()), expected);
}

}  // namespace
}  // namespace kiln::test
