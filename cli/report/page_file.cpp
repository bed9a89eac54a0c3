#include "report/page_file.hpp"

#include "json/runs.hpp"
#include "report/page.hpp"

namespace kiln::cli {

PageFile::PageFile(const std::string& path) {
  if (!path.empty()) output_.emplace(path, Contents::page);
}

void PageFile::save(const std::string& json) {
  if (!output_) return;
  const Run run = parse_run("bench", json);
  output_->save(page_html({&run, 1}));
}

}  // namespace kiln::cli
