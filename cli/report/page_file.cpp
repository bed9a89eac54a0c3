#include "report/page_file.hpp"

#include "json/runs.hpp"
#include "report/page.hpp"

namespace kiln::cli {

PageFile::PageFile(const std::string& path, const std::string& json_path,
                   const std::string& text_path) {
  if (path.empty()) return;
  require_distinct(path, json_path);
  require_distinct(path, text_path);
  output_.emplace(path);
}

void PageFile::save(const std::string& json) {
  if (!output_) return;
  const Run run = parse_run("bench", json);
  output_->save(page_html({&run, 1}));
}

}  // namespace kiln::cli
