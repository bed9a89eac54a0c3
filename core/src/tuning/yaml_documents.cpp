// At a comma outside all brackets, yaml-cpp's parser gives empty documents for ever and never moves
// on. So a first pass, which keeps nothing, checks that each document starts after the last.
#include "tuning/yaml_documents.hpp"

#include <yaml-cpp/eventhandler.h>

#include <sstream>
#include <utility>

namespace kiln {
namespace {

class ProgressCheck final : public YAML::EventHandler {
 public:
  using Mark = const YAML::Mark&;
  using Text = const std::string&;
  using Anchor = YAML::anchor_t;
  using Style = YAML::EmitterStyle::value;

  void OnDocumentStart(Mark mark) override {
    if (std::exchange(start_, mark.pos) == mark.pos)
      throw YAML::ParserException(mark, "a comma or other mark stands outside all brackets");
  }

  void OnDocumentEnd() override {}
  void OnNull(Mark, Anchor) override {}
  void OnAlias(Mark, Anchor) override {}
  void OnScalar(Mark, Text, Anchor, Text) override {}
  void OnSequenceStart(Mark, Text, Anchor, Style) override {}
  void OnSequenceEnd() override {}
  void OnMapStart(Mark, Text, Anchor, Style) override {}
  void OnMapEnd() override {}

 private:
  int start_ = -1;
};

}  // namespace

std::vector<YAML::Node> load_documents(const std::string& text) {
  std::istringstream stream(text);
  YAML::Parser parser(stream);
  ProgressCheck check;
  while (parser.HandleNextDocument(check)) {
  }
  return YAML::LoadAll(text);
}

}  // namespace kiln
