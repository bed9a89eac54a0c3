#pragma once

#include "kiln/cache.hpp"
#include "kiln/cholesky.hpp"
#include "kiln/device.hpp"
#include "kiln/element.hpp"
#include "kiln/error.hpp"
#include "kiln/generate.hpp"
#include "kiln/kernel.hpp"
#include "kiln/launch_config.hpp"
#include "kiln/matmul.hpp"
#include "kiln/reduce.hpp"
#include "kiln/view.hpp"
