#pragma once

#include "codegen/builder.hpp"
