// Data for checks and timings. Zeros would hide wrong indices, and move faster than real numbers.
#pragma once

#include <span>
#include <vector>

#include "kiln/stream.hpp"

namespace kiln {

/// It is prime, so a row or a tile that is read from the wrong place holds other values.
constexpr std::int64_t random_period = 65'521;

/// Fills a matrix of one row with `period`, over and over.
void fill_repeating(const Stream& stream, const Matrix& row, std::span<const double> period);
/// Fills a matrix of one row with numbers between -1 and 1, which repeat with that period.
void fill_random(const Stream& stream, const Matrix& row);
/// What `fill_random` puts at `index`.
double random_value(DType dtype, std::int64_t index);

void upload_as_doubles(const Stream& stream, const Matrix& to, std::span<const double> values);
std::vector<double> download_as_doubles(const Stream& stream, const Matrix& from);

}  // namespace kiln
