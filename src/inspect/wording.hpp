// An inspection in words. Names from the trace are in them as they came, so each output escapes the whole.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/document.hpp"
#include "inspect/inspection.hpp"

namespace readbench::inspect {

// For a terminal or Markdown.
Document inspection_document(const Inspection& inspection, std::string_view trace);

// Its sentences.
std::vector<std::string> headline(const Inspection& inspection);

// What the headline leaves out: the totals, and uploads that outweigh the reads.
std::vector<std::string> remarks(const Inspection& inspection);

// The site's name and line, with its process and device where the trace has several.
std::string site_label(const Inspection& inspection, const Site& site);

// What the site does, and what its fix would win.
std::string finding(const Inspection& inspection, const JudgedSite& site);

// The change to make, in the program's own calls.
std::string how(const JudgedSite& site);

}  // namespace readbench::inspect
