// The system's LAPACK, in f64, on densely packed row-major matrices of which the lower triangle
// counts.
#pragma once

#include <vector>

namespace kiln::test::lapack {

/// It is opened at run time, so that the suite runs beside any build of it, or none.
bool is_present();

/// Turns A into L, and returns `info`.
int factor(int order, std::vector<double>& a);
/// Turns B into the X of `L * X = B`, or of `L^T * X = B`.
void solve(int order, const std::vector<double>& l, bool transposed, std::vector<double>& b);

}  // namespace kiln::test::lapack
