// Plans take the records in terms/, which this program stored when it planned with Tune::fresh.
#include <kiln/builder.hpp>

#include "check.hpp"

namespace {

using namespace kiln::builder;

Value arithmetic(const FieldArray& x, const FieldArray& s) {
  const Value smooth = fma(s[0], abs(x[0] - x[1]), sqrt(x[0]) / rsqrt(x[1]));
  return min(-smooth, max_nan(fast_divide(x[0], x[1]), 2)) * 0.5 + 1;
}

Value conditions(const FieldArray& x, const FieldArray& s) {
  const Value whole = (8 * x[0]).to(Scalar::i32);
  const Value is_wanted = equal(whole % 2, 0) | ((x[1] > s[0]) & !is_nan(x[1]));
  return select(is_wanted, x.select(whole & 1), (whole << 1).to(x[0].get().type().scalar));
}

Value exponential(const FieldArray& x, const FieldArray& /*s*/) { return exp(x[0]); }
Value logarithm(const FieldArray& x, const FieldArray& /*s*/) { return log(x[0]); }

}  // namespace

int main() {
  return status_of([] {
    const kiln::Device device = kiln::open("example");
    for (const kiln::DType dtype : {kiln::DType::f64, kiln::DType::f32}) {
      for (const auto function : {arithmetic, conditions, exponential, logarithm}) {
        const kiln::Reduce problem{
            .dtype = dtype, .rows = 1, .columns = 2, .term = make_term(dtype, 2, 1, function)};
        const auto plan = device.plan(problem, {.tune = kiln::Tune::stored});
        check(plan.explain().origin == kiln::Explanation::Origin::stored);
      }
    }
  });
}
