/// @file
/// The whole C++ API, apart from the kernel builder. Start from kiln::open and kiln::Device.
#pragma once

#include "kiln/cache.hpp"
#include "kiln/cholesky.hpp"
#include "kiln/derivatives.hpp"
#include "kiln/device.hpp"
#include "kiln/element.hpp"
#include "kiln/error.hpp"
#include "kiln/generate.hpp"
#include "kiln/kernel.hpp"
#include "kiln/launch_config.hpp"
#include "kiln/matmul.hpp"
#include "kiln/overlap.hpp"
#include "kiln/per_element.hpp"
#include "kiln/reduce.hpp"
#include "kiln/restriction.hpp"
#include "kiln/view.hpp"
