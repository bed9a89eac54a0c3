#include "ops/element/compiler/options.hpp"

#include <algorithm>

#include "ops/parameters.hpp"

namespace kiln::element::compiler {

Options::Options(const Parameters& parameters, bool overlaps) {
  ParameterReader reader(parameters);
  threads = reader.get("threads", 128, 1, 1024);
  elements = reader.get("elements", 0, 0, 1024);
  blocks = reader.get("blocks", 0, 0, 32);
  lanes = reader.power_of_two("lanes", 1, 16);
  unrolled = reader.get("unrolled", 1500, 0, 4096);
  resident = reader.get("resident", std::min(blocks * threads, 2048), 0, 2048);
  span = reader.get("span", 0, 0, 64);
  held = reader.get("held", 76, 1, 1024);
  coalescing = reader.get("coalescing", 100, 0, 1000);
  dense = reader.get("dense", 101, 16, 1 << 20);
  early = reader.get("early", 0, 0, 64);
  trays = reader.flag("trays", false);
  overlap = reader.flag("overlap", overlaps) && !trays;
  prefetch = reader.get("prefetch", overlap ? 128 : 0, 0, 128);
  core = reader.get("core", 0, 0, 4);
  cores = reader.flag("cores", true) && lanes == 1;
  tiles = reader.flag("tiles", false);
  sliced = reader.flag("sliced", false) && !trays;
  halves = reader.flag("halves", false);
  mirror = reader.flag("mirror", true);
  staged = reader.flag("staged", false);
  streaming = reader.flag("streaming", false);
  weights_on_chip = reader.flag("weights_on_chip", true);
  on_chip = reader.flag("on_chip", true);
  if (trays) threads = elements = 1;
  reader.finish();
}

}  // namespace kiln::element::compiler
