// A user's program, which calls all of the kernel builder.
#include <cmath>
#include <kiln/builder.hpp>

#include "check.hpp"

namespace {

using namespace kiln::builder;
using Floats = std::vector<float>;
using Integers = std::vector<std::int32_t>;

static_assert(scalar_of(kiln::DType::f16) == Scalar::f16);
static_assert(Type{.scalar = Scalar::u8, .lanes = 1, .space = Space::global}.is_pointer());

/// A kernel of one thread, which reads the input (4, 2, NaN, -3) and stores what it is asked to.
class Checks {
 public:
  void expect(const Value& value, float expected) {
    (out_ + std::ssize(expected_)).store(value.to(Scalar::f32));
    expected_.push_back(expected);
  }

  void run(const kiln::Device& device, const kiln::Kernel& kernel) const {
    const kiln::Matrix out = device.allocate(kiln::DType::f32, 1, std::ssize(expected_));
    const kiln::Stream stream = device.create_stream();
    const kiln::Matrix input = uploaded(device, 1, Floats{4, 2, std::nanf(""), -3});
    stream.launch(kernel, k.grid_for(1), input, out, 6U);
    const Floats found = stream.download<float>(out);
    for (std::size_t i = 0; i < found.size(); ++i) {
      const bool is_close = std::abs(found[i] - expected_[i]) <= 4e-7 * std::abs(expected_[i]);
      if (!is_close) std::cerr << "value " << i << " is " << found[i] << '\n';
      check(is_close);
    }
  }

  Builder k{"checks", 1};
  const Pointer in = k.pointer_parameter("in", Scalar::f32);

 private:
  Pointer out_ = k.pointer_parameter("out", Scalar::f32);
  Floats expected_;
};

void reals(Checks& c) {
  const Value all = c.in.load(4, Cache::read_only);
  const Value x = all.lane(0), y = all.lane(1), nan = all.lane(2), z = all.lane(3);
  check(all.lanes() == 4 && x.type() == Type{Scalar::f32});
  c.expect(-((x + y) * z - 1.5) / y, 9.75);
  c.expect(fma(x, y, abs(z)), 11);
  c.expect(min(x, nan) + max(y, z), 6);
  c.expect(is_nan(min_nan(x, nan)) & is_nan(max_nan(nan, y)), 1);
  c.expect(sqrt(x), 2);
  c.expect(rsqrt(x), 0.5);
  c.expect(exp(y), std::exp(2.0F));
  c.expect(log(y), std::log(2.0F));
  c.expect(fast_divide(x, y), 2);
  c.expect((y < x) & (y <= 2) & (x > z) & (x >= 4) & equal(x, 4) & !not_equal(y, 2), 1);
  c.expect(select(x < y, x, z) + select(y < x, 1, 2, Scalar::f32), -2);
  c.expect((pack(std::vector{x, y}) * z).lane(1), -6);
  c.expect(x.bits_as(Scalar::u32) >> 23, 129);
}

void integers(Checks& c, const Value& six) {
  c.expect(six % 4, 2);
  c.expect((six & 3) | (six ^ 15), 11);
  c.expect(~six & 15, 9);
  c.expect((six << 3) >> c.k.constant(Scalar::u32, 1), 24);
  c.expect(c.k.constant(Scalar::i64, -5, 2).lane(1) / six.to(Scalar::i64), 0);
}

void memory(Checks& c, const Value& six) {
  check(c.in.element() == Scalar::f32);
  c.expect(c.in.advanced(six - 5, 3).load(1, Cache::streaming), -3);
  c.expect(Pointer(select(six > 0, (c.in + 1).address(), c.in.address())).load(), 2);
  c.expect((c.in.as(Scalar::bf16) + 1).load(), 4);
  c.k.barrier(Space::global);
  (c.in + 2).store(7, Cache::coherent);
  c.k.device_fence();
  c.expect((c.in + 2).load(1, Cache::coherent), 7);
}

void variables(Checks& c, const Value& six) {
  Builder& k = c.k;
  Variable sum(k.constant(Scalar::u32, 0)), steps(sum.get());
  k.repeat(0, six, 2, [&](const Value& i) { sum += i; });
  k.loop([&] {
    k.break_if(steps.get() >= 3);
    steps = steps + 1;
  });
  k.when(six > 5, [&] { sum *= 10; });
  k.when(six > 6, [&] { sum.set(0); });
  sum -= 4;
  sum /= 2;
  swap(sum, steps);
  c.expect(steps, 28);
  steps = sum;
  c.expect(steps, 3);

  FieldArray fields(3, [&](int i) { return six * i; }), copy(3, six);
  check(fields.size() == 3);
  fields.assign(six - 6, six + 1);
  copy = fields;
  copy[1] += 10;
  c.expect(copy.select(six - 5) + std::as_const(copy)[0], 23);
}

void one_thread(const kiln::Device& device) {
  Checks c;
  const Value six = c.k.parameter("six", Scalar::u32);
  reals(c);
  integers(c, six);
  memory(c, six);
  variables(c, six);
  c.run(device, compile(c.k, device));

  // The same, by way of a binary that was made with no device.
  const kiln::GeneratedKernel generated = generate(c.k, {.backend = "example"});
  check(generated.layout.at("threads") == 1 && generated.layout.at("shared_bytes") == 0);
  const kiln::CompiledSource compiled = kiln::compile(generated.source, "example", "host");
  check(!compiled.resources.registers);
  c.run(device, device.load(compiled.binary).kernel(generated.entries.at(0)));
}

void term(const kiln::Device& device) {
  const TermFunction distance = [](const FieldArray& elements, const FieldArray& scalars) {
    return scalars[0] * abs(elements[0] - elements[1]);
  };
  const kiln::Reduce problem{.dtype = kiln::DType::f32,
                             .rows = 1,
                             .columns = 2,
                             .term = make_term(kiln::DType::f32, 2, 1, distance)};
  const std::vector inputs{uploaded(device, 1, Floats{1, 5}), uploaded(device, 1, Floats{3, 2})};
  const kiln::Matrix result = device.allocate(kiln::DType::f32, 1, 1);
  const kiln::Stream stream = device.create_stream();
  stream.launch(device.plan(problem).bind(inputs, result, std::vector{10.0}));
  check(stream.download<float>(result) == Floats{50});
}

void many_threads(const kiln::Device& device) {
  Builder k("exchange", 4);
  k.fit_blocks_on_processor(2);
  const Pointer out = k.pointer_parameter("out", Scalar::u32);
  const Pointer shared = k.shared(Scalar::u32, k.threads());
  const Team team(k, 2);
  const Value thread = k.thread_index();
  k.return_if(k.block_index() + 1 < k.block_count());
  (shared + thread).store(team.index() * team.width() + team.lane());
  team.sync();
  k.barrier();
  const Value mirrored = (shared + (3 - thread)).load();
  (out + thread).store(10 * team.broadcast(mirrored, 0) + team.exchange_xor(mirrored, 1));
  (out + 4).atomic_add(thread);

  const kiln::Matrix result = uploaded(device, 1, Integers(5, 0));
  const kiln::Stream stream = device.create_stream();
  stream.launch(compile(k, device), k.grid_for(8), result);
  check(stream.download<std::int32_t>(result) == Integers{32, 33, 10, 11, 6});
}

}  // namespace

int main() {
  return status_of([] {
    one_thread(kiln::open("example"));
    term(kiln::open("example"));
    many_threads(kiln::open("opencl", kiln::DType::f32));
  });
}
