// An inspection in words. Names from the trace are in them as they came, so each output escapes the whole.
#pragma once

#include <string>
#include <string_view>

#include "base/document.hpp"
#include "inspect/inspection.hpp"

namespace readbench::programs {

// For a terminal or Markdown.
Document inspection_document(const Inspection& inspection, std::string_view trace);

std::string headline(const Inspection& inspection);

// The totals, in a sentence. Empty without a readback.
std::string totals_sentence(const Inspection& inspection);

// The site's name, with its process and device where the trace has several.
std::string site_label(const Inspection& inspection, const Site& site);

// What the site does, and why that costs time or does not.
std::string finding(const Inspection& inspection, const Site& site);

// The change to make, in the program's own calls.
std::string how(const Site& site);

// What the times mean.
inline constexpr std::string_view column_key =
    "Wait is from the call to the copy, and is no loss while the device works. Idle is from the copy to the "
    "next "
    "kernel. Gain is the most that a fix could give back.";

std::string format_share(double share);  // 5.3%

}  // namespace readbench::programs
