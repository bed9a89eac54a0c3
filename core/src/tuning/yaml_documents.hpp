#pragma once

#include <yaml-cpp/yaml.h>

#include <string>
#include <vector>

namespace kiln {

/// `YAML::LoadAll`, but it throws where that would never return.
std::vector<YAML::Node> load_documents(const std::string& text);

}  // namespace kiln
